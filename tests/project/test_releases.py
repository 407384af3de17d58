"""The examples of each release, and files that it saved, are still here byte for byte.

Other tests build, run and read them. So those tests show that the release's programs keep working
and that its files open.
"""

import hashlib
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Releases(unittest.TestCase):
    def test_what_a_release_shipped_or_saved_is_unchanged(self):
        lists = [path.read_text() for path in HERE.glob("release-*.sha256")]
        entries = [line.split() for text in lists for line in text.splitlines()]
        self.assertGreater(len(entries), 20)
        for digest, name in entries:
            with self.subTest(name):
                found = hashlib.sha256((HERE.parents[1] / name).read_bytes()).hexdigest()
                self.assertEqual(found, digest, "add a new file, and keep this one and its test")


if __name__ == "__main__":
    unittest.main()

"""The differential flame graph, used with a mouse and keyboard in headless Chromium."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import chromium
from perfetto_engine import skip

MARKUP = '"><img src=x>'


def write_trace(path, *scopes):
    events = [
        {"ph": "X", "pid": 1, "tid": 1, "name": name, "ts": begin, "dur": duration}
        for name, begin, duration in scopes
    ]
    path.write_text(json.dumps({"traceEvents": events}))
    return path


class DiffPage(unittest.TestCase):
    def test_boxes_zoom_on_a_click_and_names_stay_text(self):
        if not chromium.find():
            skip("Chromium is not on PATH, and RECFN_CHROMIUM does not name it")
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        folder = Path(temporary.name)
        before = write_trace(folder / "a.json", ("serve", 0, 80), ("query", 1, 20), (MARKUP, 50, 9))
        after = write_trace(folder / "b.json", ("serve", 0, 100), ("query", 1, 50))
        command = [os.environ["RECFN_COMMAND"], "diff", before, after, "--out", folder / "d.html"]
        subprocess.run(command, check=True)
        page = chromium.Browser(chromium.find())
        self.addCleanup(page.close)
        page.open(folder / "d.html")

        def share(label):
            return round(page.box("button", label)["width"] / page.box("button", whole)["width"], 2)

        whole, query = "all  +20.0 us", "query  +30.0 us"
        self.assertEqual(page.texts("td:first-child"), ["query", "serve", MARKUP])
        self.assertEqual((share(query), share(MARKUP + "  -9.00 us")), (0.5, 0.09))
        page.click("button", query)
        self.assertEqual(share(query), 1)
        page.press("Escape")
        self.assertEqual(share(query), 0.5)
        self.assertEqual(page.reported("Runtime.exceptionThrown"), [])
        self.assertEqual(page.reported("Log.entryAdded"), [])
        self.assertEqual(len(page.reported("Network.requestWillBeSent")), 1)


if __name__ == "__main__":
    unittest.main()

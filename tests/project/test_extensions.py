"""A GNU extension in a portable source stands under a condition that RECFN_NO_EXTENSIONS turns off.

-pedantic-errors lets those with two underscores pass, so a build cannot show this.
"""

import re
import unittest
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"
FOR_ONE_SYSTEM = {"linux", "posix", "windows", "attach", "benchmark_main.cpp"}
EXTENSION = re.compile(r"\basm\b|__(asm|attribute|builtin|atomic|thread|int128|typeof)|gnu::")
# The others are defined only with the first.
CONDITION = re.compile(r"(ifdef |(?<!!)defined\()RECFN_(DETAIL_GNU|TOKEN_IS_|OWN_TLS_SECTION)")


def bare_extensions(text):
    guarded = []
    for line in text.replace("\\\n", "").splitlines():
        code = line.split("//")[0]
        if re.match(r"#(elif|else|endif)", code):
            guarded.pop()
        if re.match(r"#(if|elif|else)", code):
            guarded.append(bool(CONDITION.search(code)))
        elif EXTENSION.search(code) and not any(guarded):
            yield code.strip()


class Extensions(unittest.TestCase):
    def test_each_has_a_condition(self):
        for path in SOURCES.rglob("*.[ch]pp"):
            if not FOR_ONE_SYSTEM & set(path.relative_to(SOURCES).parts):
                with self.subTest(path=str(path.relative_to(SOURCES))):
                    self.assertEqual(list(bare_extensions(path.read_text())), [])

    def test_one_without_is_noticed(self):
        text = "#ifdef RECFN_DETAIL_GNU\nasm(1);\n#else\nasm(2);\n#endif\n__builtin_trap();\n"
        self.assertEqual(list(bare_extensions(text)), ["asm(2);", "__builtin_trap();"])


if __name__ == "__main__":
    unittest.main()

"""Holds the table of who may use whom, in docs/internals.md, against the includes."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Any part may use these. Every other public header belongs to the core, unless it is listed below.
COMMON = {"abi.h", "detail/config.hpp", "version.hpp"}
OWNERS = {
    "trace.hpp": "model",
    "summary.hpp": "model",
    "histogram.hpp": "model",
    "measures.hpp": "model",
    "uncounted_allocations.hpp": "measures",
    "diff.hpp": "model",
    "diff_export.hpp": "formats",
    "export.hpp": "formats",
    "load.hpp": "formats",
    "profiler.hpp": "observers",
    "statistics.hpp": "observers",
    "flight_recorder.hpp": "observers",
    "environment.hpp": "runtime",
    "metrics_writer.hpp": "runtime",
}
LIBRARIES = {
    "fmt/": "fmt",
    "zlib.h": "zlib",
    "nlohmann/": "json",
    "rapidjson/": "rapidjson",
    "CLI/": "CLI11",
}


def allowed_uses():
    text = (ROOT / "docs/internals.md").read_text()
    table = text[text.index("| Part | May use |") :].split("\n\n")[0]
    rows = re.findall(r"^\| `(\w+)` \|([^|]*)\|", table, re.MULTILINE)
    return {
        part: None if "any" in uses else set(re.findall("`(.*?)`", uses)) for part, uses in rows
    }


def owner_of_header(name):
    if name in COMMON:
        return None
    return "timer" if name.startswith("timer") else OWNERS.get(name, "core")


def use_of(include):
    """What an include amounts to, in the words of the table; None for the standard library."""
    if include.startswith("<recfn/"):
        name = include[len("<recfn/") : -1]
        owner = owner_of_header(name)
        return "core API" if owner == "core" and not name.startswith("detail/") else owner
    if include.startswith('"'):
        return include[1:].split("/")[0] if "/" in include else None
    return next((use for start, use in LIBRARIES.items() if include[1:].startswith(start)), None)


def violations(part, text, uses):
    if uses is None:
        return []
    permitted = uses | {None, part}
    if "core" in permitted:
        permitted.add("core API")
    includes = re.findall(r'^\s*#\s*include\s+([<"].*?[>"])', text, re.MULTILINE)
    return [include for include in includes if use_of(include) not in permitted]


class Layers(unittest.TestCase):
    def test_the_table_has_a_row_for_each_part(self):
        parts = {path.name for path in (ROOT / "src").iterdir() if path.is_dir()}
        self.assertEqual(set(allowed_uses()), parts)

    def test_sources_use_only_what_their_part_may(self):
        for part, uses in allowed_uses().items():
            for path in (ROOT / "src" / part).rglob("*.[ch]pp"):
                with self.subTest(path=str(path.relative_to(ROOT))):
                    self.assertEqual(violations(part, path.read_text(), uses), [])

    def test_public_headers_do_too_and_include_no_dependency(self):
        table = allowed_uses()
        for path in (ROOT / "include/recfn").rglob("*.h*"):
            name = path.relative_to(ROOT / "include/recfn").as_posix()
            part = owner_of_header(name)
            uses = table.get(part, set()) - {"base", "platform", *LIBRARIES.values()}
            with self.subTest(header=name):
                self.assertEqual(violations(part, path.read_text(), uses), [])

    def test_the_python_binding_uses_only_the_public_interface(self):
        for path in (ROOT / "src/python").glob("*.[ch]pp"):
            with self.subTest(path=path.name):
                self.assertNotRegex(path.read_text(), r"(?<!nb::)\bdetail::|detail/(?!config)")

    def test_forbidden_includes_are_noticed(self):
        forbidden = ['"core/frame.hpp"', "<recfn/detail/pending_frame.hpp>", "<fmt/format.h>"]
        text = "".join(f"#include {each}\n" for each in [*forbidden, "<recfn/observer.hpp>"])
        self.assertEqual(violations("observers", text, allowed_uses()["observers"]), forbidden)


if __name__ == "__main__":
    unittest.main()

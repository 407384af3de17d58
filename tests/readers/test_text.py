"""Python's own readers must get any name back from the text formats."""

import csv
import gzip
import json
import re

from described import AWKWARD, SavingTest, awkward_trace, random_trace, repaired

CONTROLS = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e]")


class TextTest(SavingTest):
    def test_json_repairs_utf8_as_python_does(self):
        trace, summary = self.save(awkward_trace(), "t.json", "summary.json")
        names = [repaired(text) for text in AWKWARD]
        slices = [e for e in json.loads(trace.read_bytes())["traceEvents"] if e["ph"] == "X"]
        self.assertEqual([event["name"] for event in slices], names)
        self.assertEqual(
            [event["args"] for event in slices],
            [{"value": name, name: i} for i, name in enumerate(names)],
        )
        rows = json.loads(summary.read_bytes())["rows"]
        self.assertCountEqual([row["name"] for row in rows], names * 2)

    def test_gzip_holds_the_same_json(self):
        plain, packed = self.save(random_trace(3, 1, 3000), "t.json", "t.json.gz")
        self.assertTrue(gzip.decompress(packed.read_bytes()) == plain.read_bytes())

    def test_csv_keeps_its_shape_and_holds_no_formula(self):
        [path] = self.save(awkward_trace(), "summary.csv")
        with path.open(newline="", encoding="utf-8") as file:
            header, *rows = csv.reader(file, strict=True)
        self.assertEqual([len(row) for row in rows], [len(header)] * 2 * len(AWKWARD))
        self.assertIn(repaired(AWKWARD[6]), [row[0] for row in rows])
        self.assertFalse([cell for row in rows for cell in row if re.match("[-=+@\t\r]", cell)])

    def test_the_table_and_folded_stacks_hold_no_control_character(self):
        table, folded = self.save(awkward_trace(), "summary.txt", "t.folded")
        for path in (table, folded):
            self.assertIsNone(CONTROLS.search(path.read_bytes().decode()))
        *stacks, _reason = folded.read_bytes().decode().splitlines()
        self.assertEqual(len(stacks), len(AWKWARD))
        for stack in stacks:
            self.assertRegex(stack, "^[^;]+ 500$")

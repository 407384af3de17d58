"""The HTML report's notices and table, used with a mouse and keyboard in headless Chromium."""

from described import AWKWARD, NONE, Scope, Thread, Trace, awkward_trace, repaired
from report_page import NAMES, PageTest, server_run


def many_rows(name):
    trace = Trace()
    for i in range(300):
        trace.add(name.format(i), 1000 * i, 1000 * i + 900 - i)
    return trace


class ReportTest(PageTest):
    def test_the_table_sorts_by_a_column_either_way(self):
        page = self.open(server_run())
        self.assertEqual(page.texts(NAMES), ["serve", "query", "parse"])
        self.assertEqual(
            page.texts("#rows tr:last-child td")[:7],
            ["parse", "10", "1.90 ms", "1.90 ms", "19.0%", "190 \u00b5s", "100 \u00b5s"],
        )
        page.click("th", "Calls")
        self.assertEqual(page.texts(NAMES)[0], "parse")
        page.click("th", "Name")
        self.assertEqual(page.texts(NAMES), ["parse", "query", "serve"])
        page.click("th", "Name")
        self.assertEqual(page.texts(NAMES), ["serve", "query", "parse"])

    def test_any_name_stays_text(self):
        page = self.open(awkward_trace())
        self.assertCountEqual(page.texts(NAMES), [repaired(text) for text in AWKWARD] * 2)
        self.assertEqual(page.texts("#notices li"), [repaired(b" ".join(AWKWARD))])
        for _ in range(2 * len(AWKWARD)):
            page.evaluate("document.querySelector('#slowest button').click()")
            page.evaluate("document.querySelector('.chosen').nextSibling?.click()")
        self.assertEqual(
            page.evaluate("[typeof attacked, document.images.length]"), ["undefined", 0]
        )

    def test_losses_and_estimates_are_stated_and_unknowns_left_out(self):
        trace = Trace(dropped=12, parents_hidden=True)
        trace.add("hot", 0, 100, weight=50)
        page = self.open(trace, "summary.html")
        self.assertIn("scopes dropped: 12", page.texts("#notices li"))
        self.assertEqual(
            page.texts("#rows td")[1:5], ["main (100)", "~50", "~5.00 \u00b5s", "\u2013"]
        )
        self.assertEqual(page.texts("#flame"), ["No call tree is known for this run."])

    def test_an_empty_run_says_so(self):
        self.assertEqual(self.open(Trace()).texts("#empty"), ["No scopes were recorded."])

    def test_a_huge_deep_run_opens_and_says_what_it_left_out(self):
        trace = Trace()
        parent = NONE
        for i in range(20_100):
            parent = trace.add(f"f{i}", i, 50_000 - i, parent)
        page = self.open(trace)
        self.assertIn("100 smaller frames left out of this report", page.texts("#notices li"))
        self.assertLess(len(page.texts(NAMES)) + len(page.texts(".frame")), 100)
        self.assertIn("64 levels deep", page.texts("#thinned")[0])
        self.scroll("#table-window", 10**7)
        self.assertTrue(self.is_on_screen(NAMES, "f19999"))
        self.scroll("#flame-window", 10**7)
        self.assertTrue(self.is_on_screen(".frame", "f19999"))

    def test_a_sampled_row_gives_the_share_of_its_calls_that_were_measured(self):
        trace = Trace(parents_hidden=True, duration=1000)
        trace.add("hot", 0, 100, weight=1)
        trace.add("hot", 200, 300, weight=99)
        (path,) = self.save(trace, "t.html")
        # Under a budget, this field is the present rate, and not the share so far.
        before, field, after = path.read_text().partition('"sampling_rate":0.02')
        self.assertTrue(field)
        path.write_text(before + '"sampling_rate":0.0015' + after)
        page = self.browser
        page.open(path)
        self.assertIn("2% sampled", page.texts(".tag"))
        self.assertTrue(any(tag.startswith("\u00b1") for tag in page.texts(".tag")))
        notices = " ".join(page.texts("#notices li"))
        self.assertIn("A Total can exceed the length of the run", notices)
        self.assertIn("Self is unknown", notices)

    def test_a_report_from_a_summary_has_no_timeline(self):
        page = self.open(server_run(), "summary.html")
        self.assertTrue(page.evaluate("document.getElementById('timeline').hidden"))
        self.assertIn("no single calls", page.texts("#slowest")[0])
        self.assertEqual(page.texts("#callees .clipped"), ["query", "parse"])

    def test_long_names_keep_their_ends(self):
        page = self.open(many_rows("a very long name " * 20 + "{}"))
        self.assertTrue(self.is_on_screen(NAMES + " > span", "a very long name 2"))
        page.click(NAMES, "a very long name " * 20 + "2")
        self.assertEqual(page.texts("#selected"), ["a very long name " * 20 + "2"])

    def test_a_chosen_row_the_header_and_the_names_stay_in_sight(self):
        page = self.open(many_rows("row {}"))
        for width in (1200, 600):
            page.resize(width, 900)
            self.scroll("#table-window", 28 * 78)
            name = f"row {80 + width // 600}"
            before = page.box(NAMES, name)
            page.click(NAMES, name)
            page.evaluate("document.getElementById('table-window').scrollLeft = 10000")
            page.settle()
            self.assertEqual(page.texts("#selected"), [name])
            self.assertTrue(self.is_on_screen(NAMES, name))
            self.assertTrue(self.is_on_screen("th", "Name"))
            self.assertEqual(page.box(NAMES, name)["y"], before["y"])

    def test_arrow_keys_go_through_all_rows(self):
        page = self.open(many_rows("row {}"))
        page.click(NAMES, "row 1")
        for _ in range(40):
            page.press("ArrowDown")
        self.assertEqual(page.texts("#selected"), ["row 41"])
        self.assertTrue(self.is_on_screen(NAMES, "row 41"))

    def test_indices_out_of_range_are_unknown(self):
        trace = Trace(threads=[Thread(1, "", [Scope(-5, 10, 7, parent=3, arguments=9)])])
        trace.async_scopes.append((0, 2**63 - 1, 7, 7, 7, 7))
        trace.flows += [(0, 0, 0, 0), (0, 5, 5, 0)]
        page = self.open(trace)
        self.assertEqual(page.texts(".thread"), ["thread (1)", "(unknown) \u00b7 async"])
        page.click("#tasks", "")
        self.assertEqual(page.texts(".frame"), ["all", "\u21aa (unknown)"])

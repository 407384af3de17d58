"""The HTML report, used with a mouse and keyboard in headless Chromium."""

import chromium
from described import AWKWARD, NONE, SavingTest, Trace, awkward_trace, repaired
from perfetto_engine import skip

NAMES = "#rows td:first-child > span:first-child"


def server_run():
    """`serve` takes 10 ms, of which `query` has 5 and nine calls of `parse` 0.9."""
    trace = Trace(process_name="server")
    serve = trace.add("serve", 0, 10_000_000)
    query = trace.add("query", 0, 5_000_000, serve)
    trace.add("parse", 0, 1_000_000, query)
    for i in range(60, 69):
        trace.add("parse", i * 100_000, (i + 1) * 100_000, serve)
    return trace


class ReportTest(SavingTest):
    browser = None

    def setUp(self):
        if not chromium.find():
            skip("Chromium is not on PATH, and RECFN_CHROMIUM does not name it")
        if not ReportTest.browser:
            ReportTest.browser = chromium.Browser(chromium.find())
            self.addClassCleanup(self.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.reported("Runtime.exceptionThrown"), [])
        self.assertEqual(self.browser.reported("Log.entryAdded"), [])
        self.assertEqual(len(self.browser.reported("Network.requestWillBeSent")), 1)

    def open(self, trace, name="t.html"):
        self.browser.open(*self.save(trace, name))
        return self.browser

    def share(self, name):
        width = self.browser.box(".frame", name)["width"]
        return round(width / self.browser.box(".frame", "all")["width"], 2)

    def test_frames_are_as_wide_as_their_time_and_zoom_on_a_click(self):
        page = self.open(server_run())
        self.assertCountEqual(page.texts(".frame"), ["all", "serve", "query", "parse", "parse"])
        self.assertEqual((self.share("serve"), self.share("query")), (1, 0.5))
        page.click(".frame", "query")
        self.assertEqual((self.share("query"), self.share("parse")), (1, 0.2))
        self.assertEqual(page.texts("#selected"), ["query"])
        page.click("#reset", "Reset zoom (Esc)")
        self.assertEqual(self.share("query"), 0.5)

    def test_search_marks_frames_filters_rows_and_gives_their_share(self):
        page = self.open(server_run())
        for key in "/PAR":
            page.press(key)
        self.assertEqual(page.texts(".match"), ["parse", "parse"])
        self.assertEqual(page.texts(NAMES), ["parse"])
        self.assertEqual(page.texts("#matched"), ["19.0% of the time"])
        page.press("Escape")
        self.assertEqual((page.texts(".match"), len(page.texts(NAMES))), ([], 3))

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

    def test_a_row_shows_its_latency_histogram(self):
        page = self.open(server_run())
        page.click(NAMES, "parse")
        self.assertEqual(page.texts("#selected"), ["parse"])
        heights = page.evaluate(
            "[...document.querySelectorAll('#histogram i')].map((bar) => bar.offsetHeight)"
        )
        fast, between, slow = sum(heights[:10]), sum(heights[10:70]), sum(heights[70:])
        self.assertEqual(between, 0)
        self.assertAlmostEqual(fast / slow, 9, delta=1.5)

    def test_any_name_stays_text(self):
        page = self.open(awkward_trace())
        self.assertCountEqual(page.texts(NAMES), [repaired(text) for text in AWKWARD] * 2)
        self.assertEqual(page.texts("#notices li"), [repaired(b" ".join(AWKWARD))])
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
        self.assertEqual(len(page.texts(NAMES)), 200)
        page.click("#more", "Show more (19,800 left)")
        self.assertEqual(len(page.texts(NAMES)), 400)

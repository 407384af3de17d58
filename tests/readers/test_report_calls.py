"""Who, where and when in the HTML report: a scope's details, and the timeline."""

from described import NONE, Arguments, Scope, Site, Thread, Trace
from report_page import NAMES, PageTest, server_run


def run_on_two_threads():
    """`load` is called eight times in 100 ms. The slowest call begins at 50 ms on `io`."""
    trace = Trace(sites=[Site("load", "", "src/disk.cpp", "read_block", 42)])
    trace.sites.append(Site("load", "", "src/net.cpp", "fetch", 7))
    trace.arguments.append(Arguments({"path": "a.bin", "shape": [2, 4]}, {"bytes": 9}))
    main = [Scope(16_500_000 * i, 1_000_000 - 1000 * (6 - i), 0) for i in range(7)]
    io = [Scope(50_000_000, 10_000_000, 1, arguments=0)]
    trace.threads = [Thread(1, "main", main), Thread(2, "io", io)]
    return trace


class DetailsTest(PageTest):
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

    def test_a_histogram_has_no_more_bars_than_calls_and_at_least_two_labels(self):
        trace = Trace()
        calls = {"three": [1000, 1040, 1100], "one": [108_000], "zero": [0], "same": [3400] * 3}
        for name, durations in calls.items():
            for duration in durations:
                begin = 1_000_000 * len(trace.sites)
                trace.add(name, begin, begin + duration)
        page = self.open(trace)
        for name, durations in calls.items():
            page.click(NAMES, name)
            self.assertEqual(len(page.texts("#histogram i[title]")), len(set(durations)), name)
            self.assertGreaterEqual(len(page.texts("#histogram .tick")), 2, name)

    def test_callers_and_callees_have_their_calls_and_time_and_lead_to_each_other(self):
        page = self.open(server_run())
        page.click(NAMES, "parse")
        self.assertEqual(
            page.texts("#callers .entry > *"),
            ["query", "1 call \u00b7 1.00 ms", "serve", "9 calls \u00b7 900 \u00b5s"],
        )
        page.click("#callers .clipped", "serve")
        self.assertEqual(page.texts("#selected"), ["serve"])
        self.assertEqual(page.texts("#callers .clipped"), ["(top level)"])
        self.assertEqual(page.texts("#callees .clipped"), ["query", "parse"])

    def test_recursion_counts_its_time_once(self):
        trace = Trace()
        parent = NONE
        for end in (400, 300, 200, 100):
            parent = trace.add("walk", 0, end, parent)
        page = self.open(trace)
        self.assertEqual(page.texts("#callees .entry > *"), ["walk", "3 calls \u00b7 300 ns"])

    def test_the_slowest_calls_have_their_time_thread_values_and_place(self):
        page = self.open(run_on_two_threads())
        self.assertEqual(page.texts("#source"), ["read_block\nsrc/disk.cpp:42\nsrc/net.cpp:7"])
        self.assertEqual(
            page.texts("#slowest b"),
            ["10.0 ms", "1.00 ms", *(f"{n} \u00b5s" for n in (999, 998, 997))],
        )
        values = 'path="a.bin", shape=[2, 4] \u00b7 \u2192 bytes=9 \u00b7 net.cpp:7'
        self.assertEqual(
            page.texts("#slowest .entry:first-child > span"), ["at 50.0 ms", "io (2)", values]
        )


class TimelineTest(PageTest):
    def point(self, across, thread):
        """A point in the first lane of a thread, at a share of the timeline's width."""
        self.browser.box("#canvas", "")
        title = self.browser.box(".thread", thread)
        return title["x"] + across * title["width"], title["bottom"] + 8

    def pointed_at(self, across, thread):
        self.browser.mouse("mouseMoved", *self.point(across, thread))
        return self.browser.texts("#pointed")[0]

    def range(self):
        return self.browser.texts("#range")[0]

    def test_a_call_is_painted_on_its_thread_at_its_time(self):
        page = self.open(run_on_two_threads())
        self.assertEqual(page.texts(".thread"), ["main (1)", "io (2)"])
        self.assertEqual(page.texts("#thinned"), [""])
        self.assertIn('10.0 ms at 50.0 ms \u00b7 path="a.bin"', self.pointed_at(0.55, "io (2)"))
        self.assertNotIn("load", self.pointed_at(0.45, "io (2)"))
        opacity = """{
            const canvas = document.getElementById("canvas");
            const line = canvas.getContext("2d").getImageData(0, 64, canvas.width, 1).data;
            [0.45, 0.59, 0.65].map((x) => line[4 * Math.round(x * canvas.width) + 3]);
        }"""
        self.assertEqual(page.evaluate(opacity), [0, 255, 0])

    def test_a_slow_call_opens_in_the_timeline_and_keys_zoom_and_move(self):
        page = self.open(run_on_two_threads())
        page.click("#slowest b", "10.0 ms")
        self.assertEqual(self.range(), "20.0 ms from 45.0 ms")
        page.press("+")
        self.assertEqual(self.range(), "10.0 ms from 50.0 ms")
        page.press("ArrowRight")
        self.assertEqual(self.range(), "10.0 ms from 52.0 ms")
        page.press("Escape")
        self.assertEqual(self.range(), "100 ms from 0 ms")

    def test_the_mouse_chooses_zooms_and_drags(self):
        page = self.open(server_run())
        x, y = self.point(0.25, "main (100)")
        page.click_at(x, y + 18)
        self.assertEqual(page.texts("#selected"), ["query"])
        page.click_at(self.point(0.05, "main (100)")[0], y + 36, count=2)
        self.assertEqual(self.range(), "2.00 ms from 0.00 ms")
        start, end = self.point(0.75, "main (100)"), self.point(0.25, "main (100)")
        page.mouse("mousePressed", *start, button="left", clickCount=1)
        page.mouse("mouseMoved", *end, button="left", buttons=1)
        page.mouse("mouseReleased", *end, button="left", clickCount=1)
        self.assertEqual(self.range(), "2.00 ms from 1.00 ms")
        page.mouse("mouseWheel", *end, deltaX=0, deltaY=-35, modifiers=2)
        page.settle()
        self.assertRegex(self.range(), r"^1\.41 ms from 1\.1")

    def test_a_long_trace_is_thinned_says_so_and_keeps_each_scopes_slowest_calls(self):
        trace = Trace(sites=[Site("tick"), Site("stall"), Site("tiny")])
        ticks = [Scope(1000 * i, 500, 0) for i in range(60_000)]
        ticks[30_000].duration = 900
        others = [Scope(0, 20_000_000, 1), *(Scope(30_000_000 + 100 * i, i, 2) for i in range(9))]
        trace.threads = [Thread(1, "main", ticks), Thread(2, "other", others)]
        page = self.open(trace)
        self.assertIn("Thinned to 11 of 60,010 calls", page.texts("#thinned")[0])
        self.assertIn("merged", self.pointed_at(0.8, "main (1)"))
        self.assertIn("stall", self.pointed_at(0.2, "other (2)"))
        self.assertEqual(page.texts("#slowest b"), ["900 ns"] + ["500 ns"] * 4)
        self.assertEqual(page.texts("#rows td")[1], "60,000")
        page.click(NAMES, "tiny")
        self.assertEqual(page.texts("#slowest b"), [f"{n} ns" for n in (8, 7, 6, 5, 4)])

"""The HTML report's flame graph and search."""

from described import NONE, Site, Thread, Trace
from report_page import NAMES, PageTest, server_run

CONTRAST = """{
    const luminance = (colour) => colour.match(/\\d+/g).slice(0, 3)
        .map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
        .reduce((total, part, i) => total + part * [0.2126, 0.7152, 0.0722][i], 0.05);
    const style = getComputedStyle(document.querySelector(".unmatched"));
    const ratio = luminance(style.color) / luminance(style.backgroundColor);
    style.opacity * Math.max(ratio, 1 / ratio);
}"""


def run_with_a_needle():
    trace = server_run()
    small = trace.add("small", 9_000_000, 9_000_100, 0)
    trace.add("needle", 9_000_000, 9_000_050, small)
    return trace


def run_with_tasks():
    """`submit` takes 1 ms, and its task `job` 3 ms of the 4 of `loop` on another thread."""
    trace = Trace()
    trace.add("submit", 0, 1_000_000)
    trace.threads.append(Thread(101, "pool"))
    loop = trace.add("loop", 0, 4_000_000)
    job = trace.add("job", 1_000_000, 4_000_000, loop)
    trace.add("step", 1_000_000, 2_000_000, job)
    trace.flows.append((0, 0, 1, job))
    return trace


class FlameTest(PageTest):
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

    def test_search_ignores_outer_spaces_and_marks_where_narrow_matches_are(self):
        page = self.open(run_with_a_needle())
        self.type("/needle ")
        self.assertEqual(page.texts(NAMES), ["needle"])
        self.assertGreaterEqual(page.box(".match", "")["width"], 4)
        page.click(".match", "")
        self.assertEqual(self.share("needle"), 1)

    def test_search_gives_the_time_of_async_scopes(self):
        trace = server_run()
        trace.async_scopes.append((0, 833_000_000, len(trace.sites), 0, 0, NONE))
        trace.sites.append(Site("fetch"))
        page = self.open(trace)
        self.type("/fetch")
        self.assertEqual(page.texts("#matched"), ["833 ms in async scopes"])

    def test_dimmed_frames_are_legible_in_both_themes(self):
        page = self.open(server_run())
        self.type("/query")
        for theme in ("dark", "light"):
            page.set_theme(theme)
            self.assertGreater(page.evaluate(CONTRAST), 4.5, theme)

    def test_the_keyboard_goes_left_to_right_reaches_narrow_frames_and_keeps_its_place(self):
        page = self.open(run_with_a_needle())
        page.click(".frame", "all")
        visited = []
        for key in ["Tab"] * 4 + ["ArrowRight", "ArrowDown", "Enter", "ArrowUp", "ArrowLeft"]:
            page.press(key)
            visited.append(self.focused().split(" (")[0])
            if key == "Enter":
                self.assertEqual(self.share("needle"), 1)
        expected = ["serve: 10.0 ms", "query: 5.00 ms", "parse: 1.00 ms", "parse: 900 \u00b5s"]
        expected += ["small: 100 ns", "needle: 50 ns", "needle: 50 ns", "small: 100 ns"]
        self.assertEqual(visited, [*expected, "parse: 900 \u00b5s"])

    def test_escape_returns_to_the_top_and_forgets_the_old_frame(self):
        trace = Trace()
        parent = NONE
        for i in range(60):
            parent = trace.add(f"f{i}", 0, 1000, parent)
        page = self.open(trace)
        self.scroll("#flame-window", 10**4)
        page.click(".frame", "f55")
        page.mouse("mouseMoved", 1, 1)
        self.assertIn("f55", page.texts("#hover")[0])
        page.press("Escape")
        self.assertTrue(self.is_on_screen(".frame", "all"))
        self.assertNotIn("f55", page.texts("#hover")[0])

    def test_a_narrower_window_redraws_and_cuts_off_no_figure(self):
        trace = Trace()
        name = "start_" + "x" * 80 + "_end"
        trace.add(name, 0, 1_000_000)
        page = self.open(trace)
        page.click(".frame", name)
        page.mouse("mouseMoved", 1, 1)
        page.resize(600, 900)
        page.settle()
        self.assertRegex(page.texts(".frame")[1], "^start_x+\u2026x+_end$")
        overflowing = """[...document.querySelectorAll("html, #hover > :last-child, #details")]
            .filter((e) => e.scrollWidth > e.clientWidth).length"""
        self.assertEqual(page.evaluate(overflowing), 0)
        self.assertIn("1.00 ms (100.0%)", page.texts("#hover > :last-child")[0])

    def test_tasks_move_under_their_submitters_on_request(self):
        page = self.open(run_with_tasks())
        self.assertEqual([self.share(name) for name in ("submit", "loop", "job")], [0.2, 0.8, 0.6])
        page.click("#tasks", "")
        shares = [self.share(name) for name in ("submit", "loop", "\u21aa job", "step")]
        self.assertEqual(shares, [0.8, 0.2, 0.6, 0.2])
        page.click(".frame", "\u21aa job")
        self.assertEqual(page.texts("#callers .entry > *"), ["submit", "1 task \u00b7 3.00 ms"])
        self.assertIn("self 2.00 ms", self.focused())

    def test_a_task_that_submits_itself_stays_one_frame(self):
        trace = Trace()
        for i in range(100):
            trace.add("poll", 1000 * i, 1000 * i + 500)
        trace.flows = [(0, i, 0, i + 1) for i in range(99)]
        page = self.open(trace)
        page.click("#tasks", "")
        self.assertEqual(page.texts(".frame"), ["all", "poll", "\u21aa poll"])
        self.assertEqual(self.share("\u21aa poll"), 0.99)

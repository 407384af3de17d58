"""What the tests of the HTML report share: one browser, and a small run."""

import atexit

import chromium
from described import SavingTest, Trace
from perfetto_engine import skip

NAMES = "#rows td:first-child .clipped"


def server_run():
    """`serve` takes 10 ms, of which `query` has 5 and nine calls of `parse` 0.9."""
    trace = Trace(process_name="server")
    serve = trace.add("serve", 0, 10_000_000)
    query = trace.add("query", 0, 5_000_000, serve)
    trace.add("parse", 0, 1_000_000, query)
    for i in range(60, 69):
        trace.add("parse", i * 100_000, (i + 1) * 100_000, serve)
    return trace


class PageTest(SavingTest):
    browser = None

    def setUp(self):
        if not chromium.find():
            skip("Chromium is not on PATH, and RECFN_CHROMIUM does not name it")
        if not PageTest.browser:
            PageTest.browser = chromium.Browser(chromium.find())
            atexit.register(self.browser.close)
        self.browser.resize(1200, 900)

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

    def type(self, text):
        for key in text:
            self.browser.press(key)

    def focused(self):
        return self.browser.evaluate("document.activeElement.title")

    def scroll(self, window, top):
        found = f"document.querySelector('{window}')"
        self.browser.evaluate(f"{found}.scrollIntoView({{block: 'nearest'}})")
        self.browser.evaluate(f"{found}.scrollTop = {top}")
        self.browser.settle()

    def is_on_screen(self, selector, text):
        """Whether the middle of that element can be seen, without scrolling."""
        return self.browser.evaluate(f"""{{
            const found = [...document.querySelectorAll({selector!r})]
                .find((e) => e.textContent === {text!r});
            const box = found?.getBoundingClientRect();
            Boolean(found?.contains(
                document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)));
        }}""")

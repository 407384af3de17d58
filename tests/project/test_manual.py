"""The manual's snippets are excerpts of programs that tests run, and its links lead somewhere."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
SNIPPET = re.compile(r"(?:<!-- from: (\S+) -->\n)?```(?:cpp|c\+\+|python)\n(.*?)```", re.DOTALL)


def lines_of(text):
    return "\n" + "".join(line.strip() + "\n" for line in text.splitlines() if line.strip())


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


class Manual(unittest.TestCase):
    def test_every_snippet_is_an_excerpt_of_an_example_or_a_test(self):
        snippets = [(page, *each) for page in PAGES for each in SNIPPET.findall(page.read_text())]
        self.assertGreater(len(snippets), 10)
        for page, source, code in snippets:
            with self.subTest(page=page.name, snippet=code.splitlines()[0]):
                self.assertRegex(source, "^(examples|tests)/")
                found = lines_of(code) in lines_of((ROOT / source).read_text())
                self.assertTrue(found, f"not in {source}")

    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_the_readme_lists_every_page(self):
        readme = PAGES[0].read_text()
        paths = [page.relative_to(ROOT).as_posix() for page in PAGES[1:]]
        self.assertEqual([path for path in paths if f"({path})" not in readme], [])


if __name__ == "__main__":
    unittest.main()

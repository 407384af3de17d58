"""What results look like in a notebook. Names are always escaped."""

import base64
import html
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any


class Text(str):
    """A table. It is a str that a notebook or IPython shows as `print` would."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return preformatted(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def preformatted(text: str) -> str:
    plain = re.sub("\x1b\\[[0-9;]*m", "", text)
    return f'<pre style="white-space: pre; overflow-x: auto">{html.escape(plain)}</pre>'


def image(svg: str) -> str:
    encoded = base64.b64encode(svg.encode()).decode()
    return f'<img alt="Distributions of the times" src="data:image/svg+xml;base64,{encoded}">'


def report(save: Callable[[Path], None]) -> str:
    """The HTML report, in a frame that keeps its script and style away from the notebook's."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        save(path)
        page = html.escape(path.read_text(encoding="utf-8"))
    looks = 'title="recfn report" style="width: 100%; height: 40em; border: 0"'
    return f'<iframe {looks} sandbox="allow-scripts" srcdoc="{page}"></iframe>'

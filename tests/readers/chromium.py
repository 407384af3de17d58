"""Drives headless Chromium over its DevTools pipe, which needs no package and opens no port."""

import fcntl
import json
import os
import select
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
]

# What the browser needs to act on these keys itself.
KEYS = {"Tab": {"windowsVirtualKeyCode": 9}, "Enter": {"windowsVirtualKeyCode": 13, "text": "\r"}}

# Chromium expects the pipe on descriptors 3 and 4, which subprocess cannot arrange.
LAUNCHER = """
import os, sys
os.dup2(int(sys.argv[1]), 3)
os.dup2(int(sys.argv[2]), 4)
os.execv(sys.argv[3], sys.argv[3:])
"""


def find() -> str | None:
    """The browser that RECFN_CHROMIUM names, or one on PATH."""
    names = [os.environ.get("RECFN_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


def _pipe() -> list[int]:
    """A pipe whose ends are clear of 3 and 4."""
    low = os.pipe()
    high = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in low]
    for end in low:
        os.close(end)
    return high


class Browser:
    """One tab. `events` holds what the browser has reported since the last `open`."""

    def __init__(self, program: str) -> None:
        self.events: list[dict[str, Any]] = []
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._received = b""
        self._last_id = 0
        self._session: dict[str, str] = {}
        its_input, self._output = _pipe()
        self._input, its_output = _pipe()
        command = [program, *FLAGS, f"--user-data-dir={self._profile.name}", "about:blank"]
        if os.geteuid() == 0:
            command.append("--no-sandbox")  # It refuses to start as root otherwise.
        self._process = subprocess.Popen(
            [sys.executable, "-c", LAUNCHER, str(its_input), str(its_output), *command],
            pass_fds=(its_input, its_output),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        os.close(its_input)
        os.close(its_output)

        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1200, 900)

    def close(self) -> None:
        os.close(self._output)  # Chromium exits when its pipe closes.
        try:
            self._process.wait(timeout=20)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        os.close(self._input)
        self._profile.cleanup()

    def _receive(self) -> dict[str, Any]:
        while b"\0" not in self._received:
            ready, _, _ = select.select([self._input], [], [], 120)
            piece = os.read(self._input, 1 << 20) if ready else b""
            if not piece:
                raise RuntimeError("Chromium stopped answering")
            self._received += piece
        text, _, self._received = self._received.partition(b"\0")
        message: dict[str, Any] = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **params: Any) -> Any:
        self._last_id += 1
        request = {"id": self._last_id, "method": method, "params": params, **self._session}
        with open(self._output, "wb", closefd=False) as pipe:
            pipe.write(json.dumps(request).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._last_id:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def reported(self, method: str) -> list[dict[str, Any]]:
        return [event["params"] for event in self.events if event["method"] == method]

    def resize(self, width: int, height: int) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, path: Path) -> None:
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.reported("Page.loadEventFired"):
            self._receive()

    def evaluate(self, expression: str) -> Any:
        reply = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{expression}: {reply['exceptionDetails']}")
        return reply["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        """The text of each element that matches."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return list(self.evaluate(f"{found}.map((e) => e.textContent)"))

    def box(self, selector: str, text: str) -> dict[str, float]:
        """Where the first match that has this text is, once it has been scrolled into view."""
        return dict(
            self.evaluate(f"""{{
                const found = [...document.querySelectorAll({json.dumps(selector)})]
                    .find((e) => e.textContent === {json.dumps(text)});
                found.scrollIntoView({{block: "nearest"}});
                found.getBoundingClientRect().toJSON();
            }}""")
        )

    def click(self, selector: str, text: str) -> None:
        """Clicks with the mouse, so what is hidden or covered does not get the click."""
        box = self.box(selector, text)
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def mouse(self, kind: str, x: float, y: float, **more: Any) -> None:
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def click_at(self, x: float, y: float, count: int = 1) -> None:
        for kind in ("mousePressed", "mouseReleased"):
            self.mouse(kind, x, y, button="left", clickCount=count)

    def press(self, key: str) -> None:
        """Types one character, or a named key such as Escape."""
        more: dict[str, Any] = {"text": key} if len(key) == 1 else KEYS.get(key, {})
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **more)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def settle(self) -> None:
        """Waits until the page has been told of a scroll or a resize, and has been painted."""
        self.evaluate("new Promise((f) => requestAnimationFrame(() => requestAnimationFrame(f)))")

    def set_theme(self, theme: str) -> None:
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.call("Emulation.setEmulatedMedia", features=features)

"""recfn top in a real terminal."""

import re
import shlex
import subprocess

from attaching import COMMAND, Case, until
from shop import need


class InTmux(Case):
    def tmux(self, *words):
        server = [need("tmux"), "-S", self.folder / "socket", "-f", "/dev/null"]
        return subprocess.run([*server, *words], capture_output=True, text=True, check=True).stdout

    def see(self, pattern, *keys):
        if keys:
            self.tmux("send-keys", *keys)
        until(lambda: re.search(pattern, self.tmux("capture-pane", "-p"), re.MULTILINE))

    def test_keys_change_the_view_and_the_terminal_is_given_back(self):
        self.start_host("work")
        self.tmux("new-session", "-d", "-x", "80", "-y", "12", "PS1='$ ' sh -i")
        self.addCleanup(self.tmux, "kill-server")
        top = shlex.join([COMMAND, "top", str(self.host.pid), "--refresh=50ms", "--wait=60s"])
        self.see(r"^[$#]")
        self.see(r"Calls/s .* p50 +p99\n-+\nouter .*\ninner ", f"echo earlier; {top}", "Enter")
        self.see(r"by calls\n.*\n-+\ninner .*\nouter ", "Left")
        self.see(r"-\nouter .*\n  inner ", "t")
        self.see(r"filter 'inn'\n.*\n-+\ninner .*\n\n", "t", "/inn", "Enter")
        self.see(r"^earlier\n(.*\n)*.*Stopped", "C-z")
        until(lambda: not self.ask("active"))
        self.see(r"filter 'inn'", "fg", "Enter")
        until(lambda: self.ask("active"))
        self.tmux("send-keys", "q")
        until(lambda: not self.ask("active"))
        self.see(r"[$#] ?\n*\Z")
        self.see(r"echo code \$\?\ncode 0", "echo code $?", "Enter")

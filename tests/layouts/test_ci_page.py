"""Runs the commands of docs/ci.md on a repository of three commits, against an installed recfn."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

PAGE = (Path(__file__).resolve().parents[2] / "docs/ci.md").read_text()

# Its time is whatever the library says, so that the verdicts do not depend on the machine's load.
BENCHMARK = """#include <benchmark/benchmark.h>
double decode();
static void BM_decode(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(decode());
}
BENCHMARK(BM_decode)->UseManualTime();
"""


def blocks(language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


class CiPage(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.repository = Path(scratch.name) / "codec"
        self.repository.mkdir()
        prefix = Path(scratch.name) / "prefix"
        cmake = Path(os.environ["CMAKE"])
        self.environment = {
            **os.environ,
            "PATH": f"{prefix}/bin:{cmake.parent}:{os.environ['PATH']}",
            "CMAKE_GENERATOR": "Ninja",
            "GIT_CONFIG_GLOBAL": os.devnull,
        }
        self.shell(f"cmake --install \"$BUILD\" --prefix '{prefix}'")
        self.shell("git init && git config user.name test && git config user.email test@localhost")

    def shell(self, commands: str, code: int = 0) -> str:
        done = subprocess.run(
            ["sh", "-ec", commands],
            cwd=self.repository,
            env=self.environment,
            text=True,
            capture_output=True,
            check=False,
        )
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done.stdout

    def commit(self, name: str, text: str) -> None:
        (self.repository / name).write_text(text)
        self.shell(f"git add {name} && git commit --message {name}")

    def verdicts(self) -> list[str]:
        results = json.loads((self.repository / "result.json").read_text())["results"]
        return [result["verdict"] for result in results]

    def test_only_a_slower_commit_fails_the_job(self) -> None:
        script, command = blocks("sh")
        self.assertIn(f"run: {command}", blocks("yaml")[0])
        self.commit("CMakeLists.txt", blocks("cmake")[0])
        self.commit("compare.sh", script)
        self.commit("bench.cpp", BENCHMARK)
        self.commit("codec.cpp", "double decode() { return 1.00e-3; }")

        self.commit("codec.cpp", "double decode() { return 1.01e-3; }")
        self.assertNotIn("not ruled out", self.shell(command))
        self.assertEqual(self.verdicts(), ["same"])

        self.commit("codec.cpp", "double decode() { return 1.10e-3; }")
        self.shell(command, code=1)
        self.assertEqual(self.verdicts(), ["slower"])
        self.assertRegex((self.repository / "result.md").read_text(), r"decode.*slower")

        self.shell("sh compare.sh no-such-commit HEAD", code=2)
        self.assertEqual(len(self.shell("git worktree list").splitlines()), 1)


if __name__ == "__main__":
    unittest.main()

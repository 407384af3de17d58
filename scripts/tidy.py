"""Runs clang-tidy on every source file that a build compiles.

Parsing the standard library and GoogleTest takes far longer than checking our own code, so the
files of one target are checked together, as one translation unit.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("include", "src", "tests", "bench", "examples")
BATCH_SIZE = 16

Group = tuple[str, tuple[str, ...]]


def group_sources(build: Path, pattern: str) -> dict[Group, list[str]]:
    """Maps each target, with its compiler flags, to its sources. A source appears once."""
    groups: dict[Group, list[str]] = defaultdict(list)
    seen: set[str] = set()
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = entry["file"]
        ours = any(Path(source).is_relative_to(ROOT / folder) for folder in FOLDERS)
        if not ours or source in seen or not re.search(pattern, source):
            continue
        seen.add(source)
        words = shlex.split(entry["command"])
        output = words.index("-o")
        flags = tuple(word for word in words[1:output] if not word.startswith("-Wa,"))
        groups[words[output + 1].split(".dir/")[0], flags].append(source)
    return groups


def check(unit: Path, flags: tuple[str, ...], sources: list[str]) -> bool:
    lines = [f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n' for source in sources]
    unit = unit.with_suffix(Path(sources[0]).suffix)
    unit.write_text("".join(lines))
    command = [
        "clang-tidy",
        "--quiet",
        f"--config-file={ROOT / '.clang-tidy'}",
        f"--header-filter=^{re.escape(str(ROOT))}/({'|'.join(FOLDERS)})/",
    ]
    if not sources[0].startswith(str(ROOT / "src")):
        # The path-sensitive analyser spends minutes on the branches inside test macros.
        command.append("--checks=-clang-analyzer-*")
    command += [str(unit), "--", *flags, "-Wno-unknown-warning-option"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder with compile_commands.json")
    parser.add_argument("pattern", nargs="?", default="", help="check only paths that match")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    (build / "tidy").mkdir(exist_ok=True)

    batches = [
        (flags, sources[start : start + BATCH_SIZE])
        for (_, flags), sources in group_sources(build, arguments.pattern).items()
        for start in range(0, len(sources), BATCH_SIZE)
    ]
    if not batches:
        sys.exit(f"no source in {build} matches '{arguments.pattern}'")
    batches.sort(key=lambda batch: -len(batch[1]))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        # The analyser looks into included sources only from a file with this name.
        results = [
            pool.submit(check, build / "tidy" / f"UnifiedSource{number}", *batch)
            for number, batch in enumerate(batches)
        ]
    failed = sum(not result.result() for result in results)
    print(f"clang-tidy: {sum(len(batch[1]) for batch in batches)} files, {failed} batches failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

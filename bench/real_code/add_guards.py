"""Copies a library's headers, and puts `BENCH_GUARD;` in each function of ten lines or more."""

import argparse
import json
import subprocess
from pathlib import Path

LEAST_LINES = 10


def function_spans(ctags: str, header: Path) -> list[range]:
    """The lines of each function, counted from 0."""
    options = ["--output-format=json", "--language-force=C++", "--kinds-C++=f", "--fields=+ne"]
    listing = subprocess.check_output([ctags, *options, "-o", "-", header], text=True)
    tags = map(json.loads, listing.splitlines())
    return [range(tag["line"] - 1, tag["end"]) for tag in tags if "end" in tag]


def add_guards(lines: list[str], spans: list[range]) -> int:
    count = 0
    for span in spans:
        if len(span) < LEAST_LINES or "constexpr" in lines[span.start].lower():
            continue
        brace = next((number for number in span if "{" in lines[number]), None)
        if brace is not None and lines[brace].rstrip().endswith("{"):
            lines[brace] = lines[brace].rstrip() + " BENCH_GUARD;"
            count += 1
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the folder that the patterns start from")
    parser.add_argument("destination", type=Path)
    parser.add_argument("patterns", nargs="+")
    parser.add_argument("--ctags", default="ctags", help="Universal Ctags")
    parser.add_argument("--count-in", type=Path, required=True, help="gets the number of guards")
    arguments = parser.parse_args()

    count = 0
    for pattern in arguments.patterns:
        for header in arguments.source.glob(pattern):
            # Latin-1 keeps every byte as it is.
            lines = header.read_text(encoding="latin-1").split("\n")
            count += add_guards(lines, function_spans(arguments.ctags, header))
            copy = arguments.destination / header.relative_to(arguments.source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text("\n".join(lines), encoding="latin-1")
    if count == 0:
        raise SystemExit(f"no function to guard in {arguments.source}: {arguments.patterns}")
    arguments.count_in.write_text(str(count))


if __name__ == "__main__":
    main()

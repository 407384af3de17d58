"""Marks scopes, records them, and saves a trace for https://ui.perfetto.dev."""

import json

import recfn


@recfn.record_function
def parse(text: str) -> list[int]:
    return list(json.loads(text))


with recfn.profile() as prof:
    for size in (100, 10_000):
        with recfn.record_function("load", {"size": size}, category="io"):
            numbers = parse(json.dumps(list(range(size))))
        recfn.counter("numbers", len(numbers))

print(prof.key_averages().table(sort_by="self", row_limit=10))
prof.export_chrome_trace("run.json")

for row in prof.key_averages():
    print(row.key, row.count, row.total_ns, row.self_ns)

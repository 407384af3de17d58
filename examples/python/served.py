"""Timers that `recfn compare` can measure against another version of this script."""

import json

import recfn

record = {"id": 7, "tags": ["a", "b"]}
timers = [recfn.Timer(lambda: json.dumps(record), label="encode")]
if not recfn.serve_timers(timers):
    print(timers[0].adaptive_autorange())

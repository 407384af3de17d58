"""Records C++ scopes under Python ones. Build the extension first:

cmake -S examples/python/extension -B build/primes -DPython_EXECUTABLE=$(which python)
cmake --build build/primes
PYTHONPATH=build/primes python examples/python/extension/one_timeline.py
"""

import recfn

# isort: split
import primes

with recfn.profile() as prof, recfn.record_function("request"):
    print(primes.count_below(100_000))

print(prof.key_averages().table(tree=True))
prof.export_chrome_trace("one_timeline.json")

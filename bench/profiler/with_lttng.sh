#!/bin/bash
# Runs a command under an LTTng session daemon of its own, which records the benchmark's tracepoints
# into memory: with_lttng.sh build/release/bench/recording_bench --lttng
set -euo pipefail

LTTNG_HOME=$(mktemp -d)
export LTTNG_HOME
daemon=
trap '[ -z "$daemon" ] || { kill "$daemon"; wait "$daemon"; } 2>/dev/null || true; rm -rf "$LTTNG_HOME"' EXIT

# The daemon signals when it is ready. It exits if another one is in its way, as root's may be.
ready=
trap 'ready=yes' USR1
lttng-sessiond --no-kernel --sig-parent --quiet &
daemon=$!
while [ -z "$ready" ] && kill -0 "$daemon" 2>/dev/null; do sleep 0.1; done
if [ -z "$ready" ]; then
  daemon=
  echo "$0: lttng-sessiond did not start" >&2
  exit 1
fi

lttng --quiet --no-sessiond create recfn-bench --snapshot --output "$LTTNG_HOME/snapshots"
lttng --quiet --no-sessiond enable-event --userspace 'recfn_bench:*'
lttng --quiet --no-sessiond start
"$@"

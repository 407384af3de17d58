#!/usr/bin/env bash
# check.sh MODEL FAULT...: the model must hold in every interleaving, and fail with each fault.
set -euo pipefail
model=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)/$1
if ! command -v spin >/dev/null; then
  echo "spin is not installed"
  [[ ${RECFN_NO_SKIP:-} == 1 ]] && exit 1
  exit 77
fi
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

verify() {
  spin "-D$1" -a "$model" >/dev/null
  cc -w -DSAFETY -o pan pan.c
  ./pan -w20 >report || true
  echo "$1: $(grep -E 'assertion violated|errors:|states, stored' report | tr -s ' \n' ' ')"
}

verify AS_BUILT
grep -q 'errors: 0' report
if grep -qE 'Search not completed|depth too small' report; then exit 1; fi
for fault in "${@:2}"; do
  verify "$fault"
  grep -q 'assertion violated' report
done

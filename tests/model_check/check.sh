#!/usr/bin/env bash
# check.sh MODEL FAULT...: the model must hold in every interleaving, and fail with each fault.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/../packaging/common.sh"
model=$root/tests/model_check/$1
need spin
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

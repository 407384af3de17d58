#!/usr/bin/env bash
# check_instructions.sh PROGRAM: fails if a guard adds more instructions to a bare call than it did.
# Unlike a time, a count is the same on every run. The longer paths get a few spare, for the padding
# that the assembler adds.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/../packaging/common.sh"
declare -A ceilings=(
  [idle]=3 [filtered_out]=3 [muted_by_rate]=3 [skipped_sample]=7 [skipped_by_site]=109
  [one_observer]=107 [two_observers]=139 [four_observers]=203 [ids]=148 [dynamic_name]=224
  [async]=204 [profiler]=170 [profiler_inputs]=1040 [flight_recorder]=175 [statistics]=203
)

need valgrind
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
valgrind --quiet --tool=callgrind --toggle-collect=counted_calls --dump-after=name_the_count \
  --callgrind-out-file="$folder/counts" "$1" >"$folder/names"

status=0 dump=0
while read -r name; do
  dump=$((dump + 1))
  total=$(sed -n 's/^totals: //p' "$folder/counts.$dump")
  each=$(((total + 50000) / 100000))
  if [[ $name == bare ]]; then
    bare=$each
    continue
  fi
  printf '%-18s %4d instructions (at most %d)\n' "$name" $((each - bare)) "${ceilings[$name]}"
  ((each > bare && each - bare <= ceilings[$name])) || status=1
done <"$folder/names"
((dump == ${#ceilings[@]} + 1)) || status=1
exit $status

#!/usr/bin/env bash
# check_symbols.sh LIBRARY LIST [--add]: fails if the library lacks a symbol of the list, which
# would break programs already linked, or exports one that is not on it. --add lists the new ones.
set -euo pipefail
export LC_ALL=C
library=$1 list=$2

# Weak symbols are inline code, of which each program has its own copy.
exported=$(nm --dynamic --defined-only "$library" | awk '$2 !~ /[WVA]/ { print $3 }' | sort)
if [[ ${3:-} == --add ]]; then sort --unique --output="$list" "$list" - <<<"$exported"; fi

gone=$(comm -23 "$list" - <<<"$exported")
new=$(comm -13 "$list" - <<<"$exported")
[[ -z $gone ]] || printf 'No longer exported:\n%s\n' "$(c++filt <<<"$gone")"
[[ -z $new ]] || printf 'Exported but not listed. If meant, run %s --add\n%s\n' \
  "$0 $library $list" "$(c++filt <<<"$new")"
[[ -z $gone$new ]]

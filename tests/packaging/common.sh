# shellcheck shell=bash
# What the scripts that run compilers and build tools have in common.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export root

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# need COMMAND...: skips the test without them, or under RECFN_NO_SKIP=1 fails it.
need() {
  local tool
  for tool in "$@"; do
    command -v "$tool" >/dev/null && continue
    [[ ${RECFN_NO_SKIP:-} != 1 ]] || fail "$tool is not installed"
    echo "skipped: $tool is not installed"
    exit 77
  done
}

# prints PATTERN COMMAND...: the command succeeds, and a line of its output matches.
prints() {
  local output
  output=$("${@:2}" 2>&1) || fail "${*:2} exited with $?: $output"
  grep -Eq -- "$1" <<<"$output" || fail "nothing matches '$1' in the output of ${*:2}: $output"
}

# never_prints PATTERN COMMAND...: the command succeeds, and no line of its output matches.
never_prints() {
  local output
  output=$("${@:2}" 2>&1) || fail "${*:2} exited with $?: $output"
  ! grep -E -- "$1" <<<"$output" || fail "'$1' is in the output of ${*:2}"
}

# enter_empty FOLDER
enter_empty() {
  rm -rf "$1"
  mkdir -p "$1"
  cd "$1"
}

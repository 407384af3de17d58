#!/usr/bin/env bash
# Builds and tests with the other toolchains and Pythons. `./dev test` covers g++, C++20, shared, and
# Python 3.11. `./dev help` lists the rows.
#
#   scripts/matrix.sh ROW...
#
# With RECFN_TIME_GUARDS set, it times a guard in each row instead.
set -uo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

tools=${RECFN_TOOLS:-$PWD/build/tools}
jobs=${RECFN_JOBS:-$(getconf _NPROCESSORS_ONLN)}

# shellcheck source=scripts/toolchains.sh
source scripts/toolchains.sh

# Wine is slow to start, so its server is kept for all the tests.
start_wine() {
  mkdir -p "$WINEPREFIX" && /usr/lib/wine/wineserver64 --persistent=60 </dev/null &>/dev/null
  /usr/lib/wine/wine64 wineboot --init </dev/null &>/dev/null
}

# A row is one or more of the choices in toolchains.sh, joined by commas.
run_toolchain_row() (
  local choice folder=build/matrix-${1//,/-} options=() flags=() targets=() left_out=('^$')
  local only_build=0 only_label="" uses_wine=0
  for choice in ${1//,/ }; do
    if ! declare -F "choose_$choice" >/dev/null; then
      echo "matrix: no row is called '$choice'" >&2
      return 2
    fi
    "choose_$choice" || return
  done
  [[ -z ${RECFN_TIME_GUARDS:-} ]] || targets=(time_guards) only_build=1
  cmake --preset unity -B "$folder" --log-level=WARNING --no-warn-unused-cli -DRECFN_BUILD_BENCH=OFF \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" -DCMAKE_CXX_FLAGS="${flags[*]}" "${options[@]}" &&
    ninja -C "$folder" -j "$jobs" -k 0 "${targets[@]}" || return
  ((only_build == 0)) || return 0
  ((uses_wine == 0)) || start_wine
  # Tests that only drive other programs say nothing about this toolchain.
  local which=(--exclude-regex "$(IFS='|' && echo "${left_out[*]}")"
    --label-exclude 'compile|model_check|readers|service|python|layouts|project')
  [[ -z $only_label ]] || which=(--label-regex "$only_label")
  # Debian's Wine needs fixed addresses, which its randomly placed heap may take.
  local launch=(env)
  if ((uses_wine)) && setarch -R true 2>/dev/null; then launch=(setarch -R); fi
  "${launch[@]}" ctest --test-dir "$folder" --parallel "$jobs" --output-on-failure --no-tests=error \
    "${which[@]}"
)

# time_guards ROW...: for `./dev bench platforms`.
time_guards() {
  local row program builds=("static library=build/unity/tests/cost/time_guards")
  for row in "$@"; do
    program=build/matrix-${row//,/-}/tests/cost/time_guards
    if [[ -e $program.exe ]]; then
      set_wine_variables "build/matrix-${row//,/-}" && start_wine
      program="/usr/lib/wine/wine64 $program.exe"
    fi
    builds+=("$row=$program")
  done
  python3 bench/platforms_bench.py "${builds[@]}"
}

# These add the native module to a tree of `./dev test` or `./dev sanitize`, and so reuse its library.
run_row() {
  local wanted='not install and not torch'
  case $1 in
    python-asan)
      # A report ends pytest at once, so it must not go to a descriptor that pytest has captured.
      cmake --preset asan --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" &&
        RECFN_BUILD=build/asan scripts/python.sh test -m "$wanted and not unsanitized" --capture=sys
      ;;
    python-3.*) RECFN_PYTHON=${1#python-} RECFN_BUILD=build/unity scripts/python.sh test -m "$wanted" ;;
    deb | conan | vcpkg | wheel) RECFN_TOOLS=$tools tests/packaging/managers.sh "$1" ;;
    *) run_toolchain_row "$1" ;;
  esac
}

results=()
for row in "$@"; do
  if run_row "$row"; then results+=("$row: passed"); else results+=("$row: FAILED"); fi
done
[[ -z ${RECFN_TIME_GUARDS:-} ]] || time_guards "$@" || results+=("timing: FAILED")
printf '%s\n' "${results[@]}"
[[ ${results[*]} != *FAILED* ]]

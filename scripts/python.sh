#!/usr/bin/env bash
# Builds, tests, lints and measures the Python package.
#
#   scripts/python.sh setup [--torch]   makes the environment; --torch adds PyTorch, the peer
#   scripts/python.sh configure         adds the package's targets to $RECFN_BUILD
#   scripts/python.sh build             builds the package into $RECFN_BUILD/python/recfn
#   scripts/python.sh test [ARGS]       builds, then runs pytest with ARGS
#   scripts/python.sh lint              runs ruff on all Python, and mypy on the package
#   scripts/python.sh bench [ARGS]      builds, then runs bench/python_bench.py with ARGS
#
# RECFN_TOOLS (build/tools) holds the environment. RECFN_BUILD (build/unity) is the CMake tree
# that the package joins, so that the library is not compiled again. RECFN_NO_SKIP=1 implies
# --torch, as some tests need it.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
export RECFN_TOOLS=${RECFN_TOOLS:-$root/build/tools}
tree=$(realpath -m "${RECFN_BUILD:-build/unity}")
environment=$RECFN_TOOLS/python
python=$environment/bin/python

has() {
  [[ -x $python ]] && "$python" -c '
import importlib.util, sys
sys.exit(not all(importlib.util.find_spec(name) for name in sys.argv[1:]))' "$@"
}

setup() {
  local modules=(scikit_build_core nanobind pytest ruff mypy pip build greenlet)
  local packages=(scikit-build-core nanobind pytest ruff mypy pip greenlet)
  local torch=
  [[ ${1:---torch} == --torch ]] || usage
  if [[ $# -gt 0 || ${RECFN_NO_SKIP:-} == 1 ]]; then
    torch=1
    modules+=(torch)
  fi
  # From the root, the folder build/ would pass for the module of that name.
  (cd / && has "${modules[@]}") && return

  mkdir -p "$RECFN_TOOLS"
  if command -v micromamba >/dev/null && [[ ! -f $environment/pyvenv.cfg ]]; then
    local verb=create
    [[ -d $environment/conda-meta ]] && verb=install
    micromamba "$verb" --yes --quiet --prefix "$environment" --override-channels \
      --channel conda-forge python=3.11 python-build "${packages[@]}" ${torch:+pytorch-cpu} >/dev/null
  else
    [[ -x $python ]] || python3 -m venv "$environment"
    "$python" -m pip install --quiet build "${packages[@]}" ${torch:+torch}
  fi
  echo "The Python environment is in $environment"
}

configure() {
  setup
  if [[ ! -f $tree/CMakeCache.txt ]]; then
    local launcher
    launcher=$(command -v ccache || true)
    cmake --preset unity -B "$tree" "-DCMAKE_CXX_COMPILER_LAUNCHER=$launcher" >/dev/null
  fi
  if ! grep -q '^RECFN_BUILD_PYTHON:BOOL=ON' "$tree/CMakeCache.txt"; then
    cmake -B "$tree" -DRECFN_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$python" >/dev/null
  fi
}

build() {
  configure
  cmake --build "$tree" --parallel "${RECFN_JOBS:-$(nproc)}" --target recfn_python_package
  export PYTHONPATH=$tree/python
}

lint() {
  setup
  "$environment/bin/ruff" check .
  "$environment/bin/ruff" format --check .
  "$python" -m mypy
}

usage() {
  sed -n '2,/^set /s/^# \{0,1\}//p' "$root/scripts/python.sh" >&2
  exit 2
}

command=${1:-}
shift || true
case $command in
  setup) setup "$@" ;;
  configure | build | lint) "$command" ;;
  test) build; exec "$python" -m pytest "$@" ;;
  bench) build; exec "$python" bench/python_bench.py --build-dir "$tree/python_bench" "$@" ;;
  *) usage ;;
esac

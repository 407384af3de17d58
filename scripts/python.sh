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
#
# RECFN_PYTHON, such as 3.14 or the free-threaded 3.14t, picks another Python, in an environment of
# its own. That needs micromamba, and has only what the tests need that use neither PyTorch nor pip.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
export RECFN_TOOLS=${RECFN_TOOLS:-$root/build/tools}
tree=$(realpath -m "${RECFN_BUILD:-build/unity}")
version=${RECFN_PYTHON:-}
environment=$RECFN_TOOLS/python${version:+-$version}
python=$environment/bin/python
for_tests=(nanobind pytest greenlet cloudpickle dill)

has() {
  [[ -x $python ]] && "$python" -c '
import importlib.util, sys
sys.exit(not all(importlib.util.find_spec(name) for name in sys.argv[1:]))' "$@"
}

install_from_conda_forge() {
  local verb=create
  [[ -d $environment/conda-meta ]] && verb=install
  micromamba "$verb" --yes --quiet --prefix "$environment" --override-channels \
    --channel conda-forge "$@" >/dev/null
}

setup_other_python() {
  local build='python-gil'
  [[ $version == *t ]] && build='python-freethreading'
  has "${for_tests[@]}" && return
  if ! command -v micromamba >/dev/null; then
    echo "Python $version is installed with micromamba, which is not on PATH" >&2
    return 1
  fi
  install_from_conda_forge "python=${version%t}" "$build" "${for_tests[@]}" 'nanobind<3'
  echo "Python $version is in $environment"
}

setup() {
  local modules=("${for_tests[@]}" scikit_build_core ruff mypy pip build)
  local packages=("${for_tests[@]}" scikit-build-core ruff mypy pip)
  local torch=
  [[ ${1:---torch} == --torch ]] || usage
  if [[ -n $version ]]; then
    setup_other_python
    return
  fi
  if [[ $# -gt 0 || ${RECFN_NO_SKIP:-} == 1 ]]; then
    torch=1
    modules+=(torch)
  fi
  # From the root, the folder build/ would pass for the module of that name.
  (cd / && has "${modules[@]}") && return

  mkdir -p "$RECFN_TOOLS"
  if command -v micromamba >/dev/null && [[ ! -f $environment/pyvenv.cfg ]]; then
    install_from_conda_forge python=3.11 python-build "${packages[@]}" ${torch:+pytorch-cpu}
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
  # One tree serves each Python in turn, once it has forgotten what it found out about the last.
  if ! grep -q '^RECFN_BUILD_PYTHON:BOOL=ON' "$tree/CMakeCache.txt" ||
    [[ $(sed -n 's/^Python_EXECUTABLE:[A-Z]*=//p' "$tree/CMakeCache.txt") != "$python" ]]; then
    cmake -B "$tree" -U '*Python*' -U 'nanobind_*' -U 'NB_*' -DRECFN_BUILD_PYTHON=ON \
      "-DPython_EXECUTABLE=$python" >/dev/null
  fi
}

build() {
  configure
  cmake --build "$tree" --parallel "${RECFN_JOBS:-$(nproc)}" --target recfn_python_package \
    recfn_command
  export PYTHONPATH=$tree/python
}

run_tests() {
  build
  if grep -q '^RECFN_SANITIZE:STRING=.*address' "$tree/CMakeCache.txt"; then
    # Python is built without ASan, which must be loaded first and find the C++ runtime there.
    LD_PRELOAD="$("${CXX:-c++}" -print-file-name=libasan.so) libstdc++.so.6"
    # Python leaves memory unfreed at exit, and a test crashes on purpose. The last option moves
    # ASan's red zones off the real stack, which greenlet copies and Python's exit unwinds.
    ASAN_OPTIONS=detect_leaks=0:handle_segv=0:detect_stack_use_after_return=1
    # Python's own allocator would hide its objects from ASan.
    export LD_PRELOAD ASAN_OPTIONS PYTHONMALLOC=malloc
  fi
  # The warning that an import turns the GIL on would be an error in the tests.
  if [[ $version == *t ]]; then export PYTHON_GIL=1; fi
  exec "$python" -m pytest "$@"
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
  test) run_tests "$@" ;;
  bench) build; exec "$python" bench/python_bench.py --build-dir "$tree/python_bench" "$@" ;;
  *) usage ;;
esac

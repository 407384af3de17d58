# shellcheck shell=bash
# The `bench` command of ./dev, which sources this file: what each figure in docs/performance.md
# comes from.

benchmarks=(real_code guard_bench sites_bench instructions include_time record_function_bench
  model_overhead_bench recording_bench after_recording profiler_bench statistics_bench budget_bench
  export_bench attach_bench adaptive_bench paired_bench compare_bench service service_memory python
  measures_bench torch_ops platforms)

# PyTorch is a peer of several benchmarks, and a large download.
set_up_torch() {
  local folder
  scripts/python.sh setup --torch
  for folder in "$RECFN_TOOLS"/python{/lib/python3*/site-packages/torch,}; do
    if [[ -d $folder/include/ATen ]]; then export RECFN_TORCH_ROOT=$folder; fi
  done
}

# with_target NAME TARGET COMMAND...: builds the target, and runs the command.
with_target() {
  if has_target release "$2"; then
    build release "$2"
    stage "$1" "${@:3}"
  else
    skip "$1: a library that it needs is missing"
  fi
}

# time_and_size_of_sites PROGRAM
time_and_size_of_sites() {
  "$1"
  nm --print-size --radix=d --demangle "$1" | awk '
    /::bare_site[0-9]+\(\)$/ { sites++; hot -= $2 }
    /::guarded_site[0-9]+\(\)$/ { hot += $2 }
    /::guarded_site[0-9]+\(\) \[clone \.cold/ { cold += $2 }
    END { printf "A guard adds %.0f bytes to its function, and %.0f of cold code\n", hot / sites, cold / sites }'
}

run_benchmark() {
  local programs=build/release/bench shop=build/release/examples/service/shop
  case $1 in
    instructions)
      with_target "$1" count_instructions \
        bash tests/cost/check_instructions.sh build/release/tests/cost/count_instructions
      ;;
    real_code)
      with_target "$1" "$1" python3 bench/real_code/real_code_bench.py "$programs/real_code"
      ;;
    compare_bench) with_target "$1" "$1" python3 bench/compare/compare_bench.py build/release ;;
    sites_bench) with_target "$1" "$1" time_and_size_of_sites "$programs/$1" ;;
    attach_bench) with_target "$1" "$1" env RECFN=allow_attach "$programs/$1" ;;
    include_time) stage "$1" python3 bench/guard/include_time.py ;;
    recording_bench)
      local command=("$programs/$1")
      if command -v lttng-sessiond >/dev/null; then
        command=(bench/profiler/with_lttng.sh "${command[@]}" --lttng)
      fi
      with_target "$1" "$1" "${command[@]}"
      ;;
    after_recording)
      has_python "$1" || return 0
      build release recfn_command
      with_target "$1" recording_bench "$RECFN_TOOLS/python/bin/python" \
        bench/profiler/versus_pytorch.py "$programs/recording_bench" build/release/bin/recfn
      ;;
    service) with_target "$1" shop python3 bench/statistics/service_bench.py throughput "$shop" ;;
    service_memory) with_target "$1" shop python3 bench/statistics/service_bench.py memory "$shop" ;;
    python)
      has_python "$1" || return 0
      RECFN_BUILD=build/release stage "$1" scripts/python.sh bench
      ;;
    torch_ops)
      has_python "$1" || return 0
      set_up_torch
      RECFN_BUILD=build/release scripts/python.sh build
      PYTHONPATH=build/release/python stage "$1" "$RECFN_TOOLS/python/bin/python" bench/torch_ops_bench.py
      ;;
    platforms)
      configure unity
      build unity time_guards
      RECFN_TIME_GUARDS=1 command_matrix single-header musl posix no-extensions windows
      ;;
    *) with_target "$1" "$1" "$programs/$1" ;;
  esac
}

# build_side old|new: builds the layouts of bench/against with the library that is on standard
# input, as a tar archive. The two sides have the same relative paths, so ccache serves both.
build_side() {
  local folder=$PWD/build/against/$1
  rm -rf "$folder"
  mkdir -p "$folder/source"
  tar -x -C "$folder/source"
  cmake -S bench/against -B "$folder/build" -G Ninja -DRECFN_SOURCE="$folder/source" \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache || true)" >/dev/null
  CCACHE_BASEDIR=$folder build "against/$1/build" hot_paths_layouts
}

# bench_against COMMIT [FLAG...]: the flags are those of recfn compare.
bench_against() {
  local commit parts=(CMakeLists.txt cmake include src)
  commit=$(git rev-parse --quiet --verify --end-of-options "${1:-}^{commit}") ||
    fail "--against takes a commit, not '${1:-}'"
  scripts/packages.sh build bench
  configure release
  stage "Build the command" build release recfn_command
  stage "Build $1" build_side old < <(git archive "$commit" "${parts[@]}")
  stage "Build the working tree" build_side new < <(tar -c "${parts[@]}")
  stage "The working tree against $1" build/release/bin/recfn compare \
    build/against/{old,new}/build/hot_paths.layouts "${@:2}"
}

command_bench() {
  local name names=() torch=false
  if [[ ${1:-} == --against ]]; then
    bench_against "${@:2}"
    return
  fi
  for name in "$@"; do
    case $name in
      --list) printf '%s\n' "${benchmarks[@]}" && return ;;
      --torch) torch=true ;;
      *)
        [[ " ${benchmarks[*]} " == *" $name "* ]] || fail "no benchmark is called '$name'; try --list"
        names+=("$name")
        ;;
    esac
  done
  ((${#names[@]} > 0)) || names=("${benchmarks[@]}")

  scripts/packages.sh build bench
  if $torch; then set_up_torch; fi
  configure release
  for name in "${names[@]}"; do run_benchmark "$name"; done
}

#!/usr/bin/env bash
# Builds and tests with the other toolchains and Pythons. `./dev test` covers g++, C++20, shared, and
# Python 3.11. `./dev help` lists the rows.
#
#   scripts/matrix.sh ROW...
set -uo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

tools=${RECFN_TOOLS:-$PWD/build/tools}
jobs=${RECFN_JOBS:-$(getconf _NPROCESSORS_ONLN)}

# The system's GoogleTest was compiled for libstdc++ on this machine's CPU.
own_gtest=(-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON -DFETCHCONTENT_SOURCE_DIR_GOOGLETEST=/usr/src/googletest)

# Unpacks Debian's zlib for ARM64 under $tools, without adding an architecture to the system.
unpack_arm_zlib() (
  [[ -e $tools/arm64/usr/include/zlib.h ]] && return
  mkdir -p "$tools/arm64/lists/partial" && cd "$tools/arm64" || return
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Lists="$PWD/lists"
    -o Dir::Cache="$PWD" -o Dir::State::status=/dev/null -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update && "${apt[@]}" download zlib1g zlib1g-dev || return
  for package in *.deb; do dpkg-deb --extract "$package" .; done
)

# Sets `options` for a row, and perhaps `left_out`.
choose() {
  case $1 in
    gcc-lto)
      options=(-DCMAKE_CXX_COMPILER=g++ -DCMAKE_CXX_STANDARD=17 -DBUILD_SHARED_LIBS=OFF
        -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON)
      ;;
    clang) options=(-DCMAKE_CXX_COMPILER=clang++-14 -DCMAKE_CXX_STANDARD=17) ;;
    clang-libc++)
      local llvm=$tools/debian/usr/lib/llvm-19
      export LIBRARY_PATH=$llvm/lib LD_LIBRARY_PATH=$llvm/lib
      options=(-DCMAKE_CXX_COMPILER=clang++-19 "${own_gtest[@]}"
        "-DCMAKE_CXX_FLAGS=-stdlib=libc++ -stdlib++-isystem $llvm/include/c++/v1 -Qunused-arguments")
      ;;
    aarch64)
      unpack_arm_zlib || return
      # GLib's own allocator, inside qemu, is not safe across a fork.
      export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu G_SLICE=always-malloc
      # qemu itself keeps memory for each thread that has exited, and can hang a child that was forked
      # while a thread started.
      left_out='process.fork|process.short_threads|MemoryStaysFlatOverScopesAndThreads'
      # The static qemu, since Debian's other build aborts when a forked child starts a thread.
      options=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
        -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
        -DCMAKE_CROSSCOMPILING_EMULATOR="$(command -v qemu-aarch64-static)"
        -DZLIB_INCLUDE_DIR="$tools/arm64/usr/include"
        -DZLIB_LIBRARY="$(echo "$tools"/arm64/lib/aarch64-linux-gnu/libz.so.1.*)"
        -Dfmt_DIR="$(echo /usr/lib/*/cmake/fmt)" "${own_gtest[@]}")
      ;;
    *)
      echo "matrix: no row is called '$1'" >&2
      return 2
      ;;
  esac
}

run_toolchain_row() (
  local options left_out='^$' folder=build/matrix-$1
  choose "$1" &&
    cmake --preset unity -B "$folder" --log-level=WARNING -DRECFN_BUILD_BENCH=OFF "${options[@]}" &&
    ninja -C "$folder" -j "$jobs" -k 0 &&
    # Tests that only drive other programs say nothing about this toolchain.
    ctest --test-dir "$folder" --parallel "$jobs" --output-on-failure --no-tests=error \
      --exclude-regex "$left_out" --label-exclude 'compile|model_check|readers|service|python'
)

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
    single-header)
      ./dev single-header &&
        (cd build/demo && ../../tests/packaging/single_header.sh "$PWD/single_header/recfn.hpp" with_libraries)
      ;;
    *) run_toolchain_row "$1" ;;
  esac
}

results=()
for row in "$@"; do
  if run_row "$row"; then results+=("$row: passed"); else results+=("$row: FAILED"); fi
done
printf '%s\n' "${results[@]}"
[[ ${results[*]} != *FAILED* ]]

# shellcheck shell=bash disable=SC2154,SC2034  # scripts/matrix.sh sets $tools, and reads the arrays.
# The toolchains and build options that scripts/matrix.sh can test. Each `choose_*` function adds to
# the variables of run_toolchain_row there, and installs what it needs.

# The system's GoogleTest was compiled for libstdc++ on this machine's CPU.
own_gtest=(-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON -DFETCHCONTENT_SOURCE_DIR_GOOGLETEST=/usr/src/googletest)

# For a compiler that does not look in /usr/include: recent releases of recfn's dependencies.
use_own_libraries() {
  local folder=$tools/libraries
  scripts/conda.sh libraries fmt=12 nlohmann_json=3 cli11=2 zlib=1 || return
  ln -sfn /usr/include/rapidjson "$folder/include/rapidjson"
  options+=("${own_gtest[@]}" -DRECFN_RAPIDJSON_INCLUDE_DIR="$folder/include"
    -DZLIB_INCLUDE_DIR="$folder/include" -DZLIB_LIBRARY="$folder/lib/libz.a"
    -DCMAKE_DISABLE_FIND_PACKAGE_{fmt,nlohmann_json,CLI11,benchmark,Boost,PkgConfig,OpenMP}"=ON"
    -DFETCHCONTENT_SOURCE_DIR_RECFN_{FMT,JSON,CLI11}"=$folder" -DRECFN_INSTALL=OFF)
  left_out+=(timer.barrier_under_clang)
}

# use_compilers C C++
use_compilers() {
  options+=(-DCMAKE_C_COMPILER="$1" -DCMAKE_CXX_COMPILER="$2")
}

choose_gcc-lto() {
  options+=(-DCMAKE_CXX_STANDARD=17 -DBUILD_SHARED_LIBS=OFF -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON)
}

choose_gcc-oldest() {
  scripts/conda.sh gcc-oldest gxx_linux-64=10 && use_own_libraries || return
  use_compilers "$tools"/gcc-oldest/bin/x86_64-conda-linux-gnu-{gcc,g++}
  options+=(-DCMAKE_CXX_STANDARD=17)
}

choose_gcc-newest() {
  scripts/conda.sh gcc-newest gxx_linux-64 && use_own_libraries || return
  use_compilers "$tools"/gcc-newest/bin/x86_64-conda-linux-gnu-{gcc,g++}
}

choose_clang() {
  use_compilers clang-14 clang++-14
  options+=(-DCMAKE_CXX_STANDARD=17)
}

choose_clang-newest() {
  scripts/conda.sh clang-newest clangxx && use_own_libraries || return
  use_compilers "$tools"/clang-newest/bin/{clang,clang++}
}

choose_clang-libc++() {
  local llvm=$tools/debian/usr/lib/llvm-19
  export LIBRARY_PATH=$llvm/lib LD_LIBRARY_PATH=$llvm/lib
  # Debian's builds of these two are for libstdc++.
  options+=(-DCMAKE_CXX_COMPILER=clang++-19 "${own_gtest[@]}"
    -DCMAKE_DISABLE_FIND_PACKAGE_{benchmark,Boost}"=ON")
  # With LLVM's unwinder, glibc's pthread_exit crashes even a program without recfn.
  options+=(-DCMAKE_EXE_LINKER_FLAGS=-lgcc_s)
  flags+=(-stdlib=libc++ -stdlib++-isystem "$llvm/include/c++/v1" -Qunused-arguments)
}

choose_posix() { options+=(-DRECFN_POSIX_ONLY=ON); }

choose_no-extensions() { flags+=(-DRECFN_NO_EXTENSIONS -pedantic-errors); }

choose_single-header() {
  options+=(-DRECFN_TEST_SINGLE_HEADER=ON -DBUILD_SHARED_LIBS=OFF -DRECFN_INSTALL=OFF)
}

choose_tsan() {
  options+=(-DRECFN_SANITIZE=thread -DCMAKE_BUILD_TYPE=Debug "-DCMAKE_CXX_FLAGS_DEBUG=-O1 -g1")
}

# Unpacks Debian's zlib for ARM64 under $tools, without adding an architecture to the system.
unpack_arm_zlib() (
  [[ -e $tools/arm64/usr/include/zlib.h ]] && return
  mkdir -p "$tools/arm64/lists/partial" && cd "$tools/arm64" || return
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Lists="$PWD/lists"
    -o Dir::Cache="$PWD" -o Dir::State::status=/dev/null -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update && "${apt[@]}" download zlib1g zlib1g-dev || return
  for package in *.deb; do dpkg-deb --extract "$package" .; done
)

choose_aarch64() {
  unpack_arm_zlib || return
  # GLib's own allocator, inside qemu, is not safe across a fork.
  export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu G_SLICE=always-malloc
  # qemu itself keeps memory for each thread that has exited, and can hang a child that was forked
  # while a thread started.
  left_out+=(process.fork process.short_threads MemoryStaysFlatOverScopesAndThreads
    ForksUnderLoadLeaveNoChildStuck)
  use_compilers aarch64-linux-gnu-{gcc,g++}
  # The static qemu, since Debian's other build aborts when a forked child starts a thread.
  options+=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
    -DCMAKE_CROSSCOMPILING_EMULATOR="$(command -v qemu-aarch64-static)"
    -DZLIB_INCLUDE_DIR="$tools/arm64/usr/include"
    -DZLIB_LIBRARY="$(echo "$tools"/arm64/lib/aarch64-linux-gnu/libz.so.1.*)"
    -Dfmt_DIR="$(echo /usr/lib/*/cmake/fmt)" "${own_gtest[@]}")
}

# use_zig TARGET: CMake wants each tool as one program.
use_zig() {
  local tool folder=$tools/zig/$1
  scripts/conda.sh zig zig=0.15 && use_own_libraries && mkdir -p "$folder" || return
  # Without optimisation, zig would turn UBSan on.
  for tool in {cc,c++}" -target $1 -fno-sanitize=undefined" ar ranlib; do
    printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$(echo "$tools"/zig/bin/*-zig)" "$tool" >"$folder/${tool%% *}"
    chmod +x "$folder/${tool%% *}"
  done
  export ZIG_GLOBAL_CACHE_DIR=$tools/zig/cache ZIG_LOCAL_CACHE_DIR=$tools/zig/cache
  use_compilers "$folder"/{cc,c++}
  options+=(-DCMAKE_AR="$folder/ar" -DCMAKE_RANLIB="$folder/ranlib" -DCMAKE_CXX_COMPILER_LAUNCHER=)
  flags+=(-g0)
}

choose_musl() {
  use_zig x86_64-linux-musl || return
  # zig would give each shared library a libc++ of its own. And its stand-in for musl has all
  # variables at one address, which only a position-independent program survives.
  options+=(-DBUILD_SHARED_LIBS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON
    "-DCMAKE_EXE_LINKER_FLAGS=-dynamic -pie")
}

choose_macos() {
  use_zig aarch64-macos && scripts/conda.sh macos-zlib --platform osx-arm64 --no-deps zlib || return
  options+=(-DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_SYSTEM_PROCESSOR=arm64 -DCMAKE_OSX_SYSROOT=
    -DCMAKE_INSTALL_NAME_TOOL=true -DZLIB_LIBRARY="$tools/macos-zlib/lib/libz.a")
  only_build=1
}

# set_wine_variables FOLDER: where a build's programs find their DLLs.
set_wine_variables() {
  local runtime
  runtime=$(dirname "$(x86_64-w64-mingw32-g++-posix -print-libgcc-file-name)")
  export WINEPREFIX=$tools/wine WINEDEBUG=-all LC_ALL=C.UTF-8 WINEDLLOVERRIDES='winedbg.exe=d'
  export WINEPATH="$runtime;/usr/x86_64-w64-mingw32/lib;$PWD/$1/src;$PWD/$1/src/timer"
}

choose_windows() {
  use_own_libraries || return
  use_compilers x86_64-w64-mingw32-{gcc,g++}-posix
  local system=/usr/x86_64-w64-mingw32
  options+=(-DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64 -DBUILD_SHARED_LIBS=OFF
    -DCMAKE_CROSSCOMPILING_EMULATOR=/usr/lib/wine/wine64
    -DZLIB_INCLUDE_DIR="$system/include" -DZLIB_LIBRARY="$system/lib/libz.a")
  set_wine_variables "$folder"
  uses_wine=1
}

choose_dll() { options+=(-DBUILD_SHARED_LIBS=ON); }

# Builds only what tests/windows needs, and without optimisation.
choose_smoke() {
  options+=(-DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=)
  targets+=(windows_test)
  only_label=windows
}

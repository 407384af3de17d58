#!/usr/bin/env bash
# Installs the system packages that a task lacks: through apt where there is one, and elsewhere it
# says what to install. Fails only when a tool that nothing can be built without stays missing.
#
#   scripts/packages.sh GROUP...     groups: build demo test lint bench fuzz, and the rows of ./dev matrix
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${RECFN_TOOLS:-$root/build/tools}
cxx=${CXX:-c++}

# A package is present when its command, <header>, /file or import:module is, however it got there.
#   required  the task cannot run without it
#   fetched   otherwise CMake fetches it
#   optional  otherwise some test or benchmark is left out
#   unpacked  optional, and unpacked under $tools, because installing it would set up a daemon, or
#             remove another version; ./file is looked for there
catalogue="
build                 required  g++                 ${cxx%% *}
build                 required  cmake               cmake
build                 required  ninja-build         ninja
build                 fetched   libfmt-dev          <fmt/format.h>
build                 fetched   libcli11-dev        <CLI/CLI.hpp>
build                 fetched   zlib1g-dev          <zlib.h>
build                 fetched   nlohmann-json3-dev  <nlohmann/json.hpp>
build                 fetched   rapidjson-dev       <rapidjson/reader.h>
demo,test,lint,bench  fetched   libbenchmark-dev    <benchmark/benchmark.h>
demo,test,lint,bench  optional  libdnnl-dev         <dnnl.h>
test,lint,bench       fetched   libgtest-dev        <gtest/gtest.h>
test,lint,bench       required  python3             python3
test,lint,bench       optional  python3-dev         python3-config
test,lint,bench       optional  python3-venv        import:ensurepip
test,lint,bench       optional  ccache              ccache
test,lint,bench       optional  libcpp-httplib-dev  <httplib.h>
test,lint,bench       optional  libsqlite3-dev      <sqlite3.h>
test,lint,bench       optional  libboost-context-dev  <boost/context/fiber.hpp>
test,lint,bench       optional  libstb-dev          <stb/stb_image.h>
test,lint,bench       optional  universal-ctags     ctags-universal
test,lint,bench       optional  pkg-config          pkg-config
test,lint             required  git                 git
test                  optional  clang               clang++
test                  optional  lld                 ld.lld
test                  optional  make                make
bench                 optional  hyperfine           hyperfine
test                  optional  locales             /usr/share/i18n/locales/de_DE
test,bench            optional  nodejs              node
test                  optional  chromium            chromium
test                  optional  fonts-dejavu-core   /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf
test                  unpacked  prometheus          promtool
test                  optional  spin                spin
test                  optional  libjemalloc2        /usr/share/doc/libjemalloc2
test                  optional  libtcmalloc-minimal4  /usr/share/doc/libtcmalloc-minimal4
test                  optional  tmux                tmux
test,bench            optional  valgrind            valgrind
test,bench            optional  wrk                 wrk
lint,bench            optional  liblttng-ust-dev    <lttng/tracepoint.h>
clang,fuzz            required  clang-14            clang++-14
tsan,fuzz             required  libclang-rt-14-dev  /usr/lib/llvm-14/lib/clang/14.0.6/lib/linux
clang-libc++          required  clang-19            clang++-19
clang-libc++          unpacked  libc++-19-dev       ./usr/lib/llvm-19/include/c++/v1/vector
clang-libc++          unpacked  libc++abi-19-dev    ./usr/lib/llvm-19/lib/libc++abi.a
clang-libc++          unpacked  libc++1-19          ./usr/lib/llvm-19/lib/libc++.so.1.0
clang-libc++          unpacked  libc++abi1-19       ./usr/lib/llvm-19/lib/libc++abi.so.1.0
clang-libc++          unpacked  libunwind-19        ./usr/lib/llvm-19/lib/libunwind.so.1.0
clang-libc++          unpacked  libunwind-19-dev    ./usr/lib/llvm-19/lib/libunwind.a
matrix                required  googletest          /usr/src/googletest
aarch64               unpacked  qemu-user-static    qemu-aarch64-static
aarch64               required  g++-aarch64-linux-gnu  aarch64-linux-gnu-g++
musl                  required  musl                /lib/ld-musl-x86_64.so.1
windows               required  g++-mingw-w64-x86-64-posix  x86_64-w64-mingw32-g++-posix
windows               required  libz-mingw-w64-dev  /usr/x86_64-w64-mingw32/lib/libz.a
windows               required  wine64              /usr/lib/wine/wine64
deb                   required  dpkg-dev            dpkg-shlibdeps
deb                   required  file                file
vcpkg                 required  zip                 zip
lint                  required  clang-format        clang-format
lint                  required  clang-tidy          clang-tidy
lint                  required  shellcheck          shellcheck
"

is_present() {
  case $1 in
    '<'*) printf '#if !__has_include(%s)\n#error\n#endif\n' "$1" | $cxx -E -x c++ - &>/dev/null ;;
    import:*) python3 -c "import ${1#import:}" &>/dev/null ;;
    /*) [[ -e $1 ]] ;;
    ./*) [[ -e $tools/debian/$1 ]] ;;
    *) PATH=$PATH:$tools/debian/usr/bin command -v "$1" >/dev/null ;;
  esac
}

# missing KINDS: the absent packages of these kinds, in the groups that were asked for.
missing() {
  local groups kind package sign group
  while read -r groups kind package sign; do
    [[ -n $kind && " $1 " == *" $kind "* ]] || continue
    for group in "${wanted[@]}"; do
      if [[ ,$groups, == *,$group,* ]]; then
        is_present "$sign" || echo "$package"
        break
      fi
    done
  done <<<"$catalogue"
}

# Runs as root. While policy-rc.d answers 101, no package starts a service.
install_without_services() {
  if [[ ! -e /usr/sbin/policy-rc.d ]]; then
    trap 'rm -f /usr/sbin/policy-rc.d' EXIT
    printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
    chmod +x /usr/sbin/policy-rc.d
  fi
  export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  apt-get update -qq
  local package known=()
  for package in "$@"; do
    # One name that this distribution lacks must not hold up the rest.
    if apt-get install --simulate "$package" &>/dev/null; then known+=("$package"); fi
  done
  apt-get install --yes -qq --no-install-recommends --no-remove "${known[@]}" >/dev/null
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

unpack() (
  mkdir -p "$tools/debian"
  cd "$tools/debian"
  apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1" &&
    dpkg-deb --extract "$1"_*.deb . && rm "$1"_*.deb
)

# report KINDS MESSAGE: fails if any package of these kinds is missing.
report() {
  local absent
  absent=$(missing "$1" | tr '\n' ' ')
  [[ -z $absent ]] && return
  echo "$2 (by Debian's names): $absent" >&2
  return 1
}

wanted=("$@")
mapfile -t absent < <(missing "required fetched optional")
mapfile -t to_unpack < <(missing unpacked)
((${#absent[@]} + ${#to_unpack[@]} > 0)) || exit 0

if command -v apt-get >/dev/null; then
  if ((EUID == 0)) || command -v sudo >/dev/null; then
    echo "Installing" "${absent[@]}" "${to_unpack[@]}"
    as_root bash -c "$(declare -f install_without_services); install_without_services \"\$@\"" \
      install "${absent[@]}" || echo "apt-get could not install them." >&2
  fi
  for package in "${to_unpack[@]}"; do
    unpack "$package" || echo "apt-get could not download $package." >&2
  done
fi

report fetched "CMake will fetch these, unless you install them" || true
report "optional unpacked" "Some tests and benchmarks are left out until you install these" || true
report required "Install these and try again"

#!/usr/bin/env bash
# barrier_under_clang.sh LIBRARY: builds and runs barrier_check.cpp with clang++.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/../packaging/common.sh"

need clang++
clang++ -std=c++17 -O2 -pthread -fno-exceptions -fno-rtti -Wall -Wextra -Wshadow -Wpedantic -Werror \
  -I"$root/include" "$root/tests/timer/barrier_check.cpp" "$1" -Wl,-rpath,"$(dirname "$1")" \
  -o barrier_check_clang
prints "0 failures, no warning" ./barrier_check_clang

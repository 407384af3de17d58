#!/usr/bin/env bash
# What lets a portable library keep its guards. docs/portability.md is the manual.
#
#   check.sh CHECK COMPILER [ARGUMENT]     CHECK is one of the functions below
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/../packaging/common.sh"

check=$1
cxx=$2
here=$root/tests/portable
strict=(-Wall -Wextra -Wshadow -Werror -pedantic-errors)

a_copy_of_the_c_header_vanishes_from_c89_on() {
  need nm
  local standard language
  install -D "$root/include/recfn/recfn.h" recfn/recfn.h
  for standard in c89 c99 c++11 c++17; do
    language=${standard%??}
    "$cxx" -x "$language" -std=$standard "${strict[@]}" -I. -DRECFN_DISABLE -O0 \
      -c "$here/vanishing/guards.c"
    never_prints recfn nm --demangle --undefined-only guards.o
    "$cxx" guards.o -o guards
    ./guards
  done
  # The same source is right with the guards on, and beside the headers that declare the real types.
  "$cxx" -x c -std=c99 "${strict[@]}" -I"$root/include" -fsyntax-only "$here/vanishing/guards.c"
  "$cxx" -x c++ -std=c++17 "${strict[@]}" -I"$root/include" -DRECFN_DISABLE -fsyntax-only \
    -include recfn/recfn.h -include recfn/site.hpp "$here/vanishing/guards.c"
}

a_copy_of_the_cpp_header_vanishes_from_cpp11_on() {
  need nm
  local standard
  install -D "$root/include/recfn/record_function.hpp" recfn/record_function.hpp
  for standard in c++11 c++14 c++17 c++20; do
    "$cxx" -std=$standard "${strict[@]}" -I. -DRECFN_DISABLE -O1 "$here/vanishing/guards.cpp" -o guards
    never_prints recfn nm guards
    ./guards
  done
}

# Takes the folder of librecfn.so.
enabled_guards_work_in_constexpr_functions() {
  local option
  for option in -O0 -O2 -DRECFN_NO_EXTENSIONS; do
    "$cxx" -std=c++20 "${strict[@]}" $option -I"$root/include" "$here/constexpr_guards.cpp" \
      -L"$1" -lrecfn "-Wl,-rpath,$1" -o guards
    prints '^static,factorial,factorial,local,dynamic 1,instant,counter,first,second,async,28$' ./guards
  done
}

# What recfn's own headers come to after preprocessing, with the macros that they define. Left out
# are strings, standard names, and what the C library makes of errno and NULL.
own_text() {
  "$cxx" "$@" -I"$root/include" -E -dD |
    awk -v folder="\"$root/include/" '/^# [0-9]/ { own = index($0, folder) > 0; next } own' |
    sed -E 's/"[^"]*"//g; s/__(VA_ARGS|FILE|LINE|func)__|__errno_location|__null//g'
}

the_fallbacks_hold_no_extension() {
  local standard extension='\b__[A-Za-z]|\?:|#pragma|gnu::'
  local every_form=$root/tests/process/compile/every_form.cpp
  (cd "$root/include" && find recfn -name '*.h*' -not -path '*/integrations/*' -printf '#include <%p>\n') >all.hpp
  prints "$extension" own_text -std=c++17 -x c++ all.hpp
  for standard in c++17 c++20; do
    never_prints "$extension" own_text -std=$standard -DRECFN_NO_EXTENSIONS -x c++ all.hpp
    "$cxx" -std=$standard "${strict[@]}" -DRECFN_NO_EXTENSIONS -I"$root/include" -include all.hpp \
      -fsyntax-only "$every_form"
  done
  never_prints "$extension" own_text -std=c99 -DRECFN_NO_EXTENSIONS -x c "$root/include/recfn/recfn.h"
}

the_disabled_target_needs_nothing() {
  need ninja
  build_and_run() {
    "$CMAKE" -S "$here/vanishing" -B "$1" -G Ninja "${@:2}"
    "$CMAKE" --build "$1"
    "$1/guards"
  }
  export CC=$cxx CXX=false
  build_and_run unsupported -DRECFN_FOLDER="$root" -DCMAKE_SYSTEM_NAME=Generic
  build_and_run by_choice -DRECFN_FOLDER="$root" -DRECFN_BUILD_LIBRARIES=OFF

  "$CMAKE" -Werror=dev -S "$root" -B headers -G Ninja -DCMAKE_SYSTEM_NAME=Generic
  "$CMAKE" --install headers --prefix "$PWD/prefix" >/dev/null
  build_and_run installed -DCMAKE_PREFIX_PATH="$PWD/prefix"

  ! "$CMAKE" -S "$root" -B forced -G Ninja -DCMAKE_SYSTEM_NAME=Generic -DRECFN_BUILD_LIBRARIES=ON \
    2>errors || fail "the libraries configure on a system that they do not support"
  prints 'libraries need a POSIX system or Windows' cat errors
}

a_project_in_c_can_link_the_library() {
  need ninja
  cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(in_c LANGUAGES C)
add_subdirectory("$root" recfn)
add_executable(guards "$here/vanishing/guards.c")
target_link_libraries(guards PRIVATE recfn::recfn)
END
  CC=$cxx "$CMAKE" -B build -G Ninja
  prints "^: && [^ ]*$cxx .* -o guards .*librecfn\.so" ninja -C build -t commands guards
}

need "$cxx"
enter_empty "$check.$cxx"
"$check" "${@:3}"

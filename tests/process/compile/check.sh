#!/usr/bin/env bash
# What must hold for the public headers under each compiler, whichever one built the library.
#
#   check.sh CHECK COMPILER [ARGUMENT]     CHECK is one of the functions below
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/../../packaging/common.sh"

check=$1
cxx=$2
here=$root/tests/process/compile
strict=(-I"$root/include" -fno-exceptions -fno-rtti -Wall -Wextra -Wshadow -Wpedantic -Werror)
mapfile -t headers < <(cd "$root/include" && find recfn -name '*.hpp' -not -path '*/detail/*' \
  -not -path '*/integrations/*' | sort)

each_header_stands_alone() {
  local header
  for header in "${headers[@]}"; do echo "#include <$header>" >"${header//\//_}.cpp"; done
  "$cxx" -std="$1" "${strict[@]}" -fsyntax-only ./*.cpp
}

every_form_compiles_beside_every_header() {
  local macro standard
  while read -r macro; do
    grep -qF "$macro(" "$here/every_form.cpp" || fail "every_form.cpp does not use $macro"
  done < <(sed -n '/^#define RECFN_DETAIL/d; s/^#define \(RECFN_[A-Z_]*\)(.*/\1/p' \
    "$root/include/recfn/record_function.hpp")

  printf '#include <%s>\n' "${headers[@]}" >all.hpp
  for standard in c++17 c++20; do
    "$cxx" -std=$standard "${strict[@]}" -O1 -include all.hpp -MD -MF includes.d \
      -c "$here/every_form.cpp"
    prints recfn/timer.hpp cat includes.d
    never_prints '/fmt/|/nlohmann/|/zlib\.h' cat includes.d
  done
}

disabled_guards_need_no_library() {
  need nm
  "$cxx" -std=c++17 "${strict[@]}" -DRECFN_DISABLE -O0 "$here/every_form.cpp" -o unoptimised
  ./unoptimised
  "$cxx" -std=c++20 "${strict[@]}" -DRECFN_DISABLE -O2 -c "$here/every_form.cpp"
  never_prints recfn nm every_form.o
}

c_guards_are_c99_and_vanish_when_disabled() {
  need nm
  local compile=("$cxx" -x c -std=c99 -I"$root/include" -Wall -Wextra -Wshadow -Wpedantic -Werror
    -c "$root/tests/core/c_guards.c" -o guards.o)
  "${compile[@]}" -O2
  prints recfn_begin nm --undefined-only guards.o
  "${compile[@]}" -O0 -DRECFN_DISABLE
  never_prints recfn nm --undefined-only guards.o
}

# Whatever else changes, a plugin with nothing but guards needs only the C names.
guards_need_only_the_frozen_abi() {
  need nm
  "$cxx" -std=c++17 -I"$root/include" -O0 -fPIC -c "$here/canary.cpp"
  prints recfn_guards nm --undefined-only canary.o
  never_prints 'N5recfn|tls_get_addr' nm --undefined-only canary.o
}

misuse_does_not_compile() {
  local number
  local compile=("$cxx" -std=c++17 "${strict[@]}" -fsyntax-only "$here/misuse.cpp")
  local reasons=("" constant constant 'constant|captured' constant nodiscard nodiscard)
  "${compile[@]}"
  for number in 1 2 3 4 5 6; do
    ! "${compile[@]}" -DMISUSE=$number 2>errors || fail "misuse $number compiles"
    prints "error.*(${reasons[number]})" cat errors
    ((number != 1)) || prints "needs a DYNAMIC form" cat errors
  done
  # Otherwise a build with guards off would accept code that breaks the build with them on.
  for number in 1 2 3 4 5 6; do
    ! "${compile[@]}" -DMISUSE=$number -DRECFN_DISABLE 2>errors ||
      fail "misuse $number compiles when disabled"
  done
}

guards_bring_no_stack_canary() {
  local code
  for code in -fPIE -fPIC; do
    "$cxx" -std=c++17 -I"$root/include" -O2 $code -fstack-protector-strong -S "$here/canary.cpp"
    awk '/^[A-Za-z_][A-Za-z0-9_.]*:/ { name = $1 } /__stack_chk_fail/ { print name }' canary.s >found
    prints '^control' cat found
    never_prints '^guarded' cat found
  done
}

# Takes the folder of librecfn.so. Compilers differ in how they merge symbols across plugins, and in
# how they treat thread-local data in coroutines.
plugins_and_coroutines_work() {
  local name tests=$root/tests/process
  local flags=(-std=c++20 -O1 -pthread -fvisibility=hidden -I"$root/include" -I"$tests")
  local library=(-L"$1" -lrecfn "-Wl,-rpath,$1")
  "$cxx" "${flags[@]}" -c "$tests/support/check.cpp"
  for name in one two; do
    "$cxx" "${flags[@]}" -shared -fPIC -DPLUGIN_NAME="\"$name\"" "$tests/plugin.cpp" \
      "${library[@]}" -o plugin_$name.so
  done
  "$cxx" -std=c++20 -shared -fPIC "$tests/older_plugin.cpp" -o older_plugin.so
  for name in plugins coroutines; do
    "$cxx" "${flags[@]}" "$tests/$name.cpp" check.o "${library[@]}" -ldl -o $name
    ./$name
  done
}

need "$cxx"
enter_empty "$check.$cxx"
"$check" "${@:3}"

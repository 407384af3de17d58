#!/usr/bin/env bash
# Builds a program from a copy of the single header, with nothing switched on, and runs it.
#
#   single_header.sh HEADER
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

enter_empty single_header
cp "$1" recfn.hpp
printf '#define RECFN_IMPLEMENTATION\n#include "recfn.hpp"\n' >recfn.cpp
read -ra compile <<<"${CXX:-c++} ${CXXFLAGS:-} -std=c++17 -Wall -Wextra -Werror -I."
user=$root/tests/packaging/single_header_user.cpp

"${compile[@]}" -MD -c recfn.cpp
never_prints 'zlib\.h|rapidjson|nlohmann|recfn/' grep -v "^recfn.o" recfn.d
"${compile[@]}" "$user" recfn.o -o user
prints '^trace.json: .*needs RECFN_WITH_RAPIDJSON' ./user
prints '^trace.json.gz: .*needs RECFN_WITH_ZLIB' ./user
prints '^measurements: .*needs RECFN_WITH_NLOHMANN_JSON' ./user
"${compile[@]}" -DRECFN_DISABLE -DRECFN_IMPLEMENTATION -fsyntax-only "$user"
prints '^trace.pftrace: 3$' ./user
prints 'median 0.001 s' ./user
prints 'guarded_step +3 ' env RECFN=summary ./user

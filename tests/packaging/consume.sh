#!/usr/bin/env bash
# Builds the programs in consumer/ against recfn in one of the ways that users can, and runs them.
#
#   consume.sh fetch_content|add_subdirectory|install|find_package|pkg_config shared|static
#
# The library is compiled only once: both ways of embedding it use one build folder, with a fresh
# cache each time, and the shared and the static library are linked from the same objects.
# CTest sets CMAKE, CXX, WORK, and for the build under test, BUILD, BUILD_LINKAGE and WITH_COMMAND.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/packaging/run_programs.sh
source "$(dirname "$0")/run_programs.sh"
need git ninja readelf

way=$1
linkage=$2
consumer=$root/tests/packaging/consumer
embedding=$WORK/embedding
prefix=$WORK/moved-$linkage

# Holds only what a build without tests, examples and benchmarks may need.
make_repository() {
  enter_empty "$WORK"
  enter_empty repository
  cp -R "$root"/{CMakeLists.txt,LICENSE,cmake,include,src} .
  git init --quiet --initial-branch=main
  git add .
  git -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
    commit --quiet --no-verify --message=snapshot
}

# build_consumer FOLDER OPTION...
build_consumer() {
  rm -f "$1"/{CMakeCache.txt,guarded,observed,timed,libplugin.so}
  "$CMAKE" -S "$consumer" -B "$1" -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}"
  "$CMAKE" --build "$1" --parallel 2 --target all timed_layouts
  cd "$1"
}

# embed OPTION...
embed() {
  local options=(-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=32 "$@")
  # Shared is the default.
  [[ $linkage == shared ]] || options+=(-DBUILD_SHARED_LIBS=OFF)
  build_consumer "$embedding" "${options[@]}"
}

embed_as_subdirectory() {
  embed -DWAY=add_subdirectory -DRECFN_FOLDER="$embedding/_deps/recfn-src" "$@"
}

check_that_the_parent_is_left_alone() {
  prints "" grep 'command.*guarded' compile_commands.json
  never_prints ' -(W|f|O|D)|fmt|nlohmann' grep 'command.*guarded' compile_commands.json
  "$CMAKE" --install . --prefix "$WORK/parent"
  [[ ! -e $WORK/parent ]] || fail "recfn installs itself along with its parent"
}

install_and_move() {
  local built=$BUILD
  if [[ $linkage != "$BUILD_LINKAGE" ]]; then
    embed_as_subdirectory -DRECFN_INSTALL=ON
    built=$embedding
  fi
  rm -rf "$prefix"
  "$CMAKE" --install "$built" --prefix "$WORK/installed-$linkage"
  mv "$WORK/installed-$linkage" "$prefix"
  [[ $built != "$BUILD" || $WITH_COMMAND != 1 ]] || prints '^recfn [0-9]' "$prefix/bin/recfn" --version
  [[ -s $prefix/share/recfn/recfn.hpp ]] || fail "the single header is not installed"
  ! grep -rIlF -e "$root" -e "$WORK" "$prefix" || fail "these files hold an absolute path"
}

build_with_pkg_config() {
  need pkg-config
  enter_empty "$WORK/pkg_config-$linkage"
  PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name recfn.pc)")
  export PKG_CONFIG_PATH
  LD_LIBRARY_PATH=$(pkg-config --variable=libdir recfn)
  export LD_LIBRARY_PATH
  pkg-config --atleast-version=1.0 recfn recfn-timer

  compile() {
    local flags
    read -ra flags < <(echo "${CXXFLAGS:-}" "$(pkg-config --cflags --libs "$1")")
    "$CXX" -std=c++17 "$consumer/$2.cpp" "${@:3}" "${flags[@]}"
  }
  compile recfn guarded -o guarded
  compile recfn observed -o observed
  compile recfn guarded -o libplugin.so -shared -fPIC
  compile recfn-timer timed -c -o timed.o
  read -ra flags < <(echo "${CXXFLAGS:-}" "$(pkg-config --libs recfn-timer)")
  "$prefix/bin/recfn-layouts" --count 2 "$CXX" timed.o -o timed "${flags[@]}"
}

case $way in
  install) install_and_move ;;
  fetch_content)
    make_repository
    embed -DWAY=fetch_content -DRECFN_URL="file://$WORK/repository"
    check_that_the_parent_is_left_alone
    run_programs "$linkage"
    ;;
  add_subdirectory)
    embed_as_subdirectory
    check_that_the_parent_is_left_alone
    run_programs "$linkage"
    ;;
  find_package)
    build_consumer "$WORK/find_package-$linkage" -DWAY=find_package -DCMAKE_PREFIX_PATH="$prefix"
    grep -qF "recfn_DIR:PATH=$prefix/" CMakeCache.txt || fail "recfn was not found in $prefix"
    run_programs "$linkage"
    ;;
  pkg_config)
    build_with_pkg_config
    run_programs "$linkage"
    ;;
  *) fail "no way is called '$way'" ;;
esac

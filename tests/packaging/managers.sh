#!/usr/bin/env bash
# Makes a package of this checkout, installs it in a temporary folder, and uses it from there.
# Nothing is downloaded: the dependencies are the system's. `./dev matrix` runs this.
#
#   managers.sh deb|conan|vcpkg|wheel
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/packaging/run_programs.sh
source "$(dirname "$0")/run_programs.sh"

tools=${RECFN_TOOLS:-$root/build/tools}
jobs=${RECFN_JOBS:-$(nproc)}
version=$(sed -n 's/^#define RECFN_VERSION_[A-Z]* //p' "$root/include/recfn/version.hpp" | paste -sd.)
# What is tested is the packaging, and optimised builds would take several times as long.
quick_flags=-O0
CMAKE_CXX_COMPILER_LAUNCHER=$(command -v ccache || true)
export CMAKE_CXX_COMPILER_LAUNCHER CMAKE_BUILD_PARALLEL_LEVEL=$jobs CMAKE_GENERATOR=Ninja

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CCACHE_BASEDIR=$work
cd "$work"

# use_package shared|static COMMAND CMAKE_OPTION...: builds outside programs, and runs them alone and
# under the package's recfn command.
use_package() (
  cmake -S "$root/tests/packaging/consumer" -B "consumer-$1" -DWAY=find_package "${@:3}"
  cmake --build "consumer-$1" --target all timed_layouts
  cd "consumer-$1"
  grep -qE "^recfn_DIR:[A-Z]+=$work/" CMakeCache.txt || fail "another recfn was found"
  run_programs "$1"
  prints "^recfn $version\$" "$2" --version
  "$2" run --out run.json.gz -- ./guarded
  prints 'guarded_step +3 ' "$2" report run.json.gz
)

row_deb() {
  cmake -S "$root" -B build -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_UNITY_BUILD{=ON,_BATCH_SIZE=64} \
    -DCMAKE_CXX_FLAGS_RELEASE=$quick_flags -DRECFN_BUILD_{TESTS,BENCH,EXAMPLES}=OFF
  cmake --build build --target package
  local package=("$work/build/recfn_${version}_"*.deb)
  prints 'libc6.*libstdc\+\+6.*zlib1g' dpkg-deb --field "${package[0]}" Depends
  prints '^Inst recfn ' apt-get install --simulate "${package[0]}"
  dpkg-deb --extract "${package[0]}" root
  rm -r build
  use_package shared "$work/root/usr/bin/recfn" -DCMAKE_PREFIX_PATH="$work/root/usr"
}

row_conan() {
  local shared linkage options
  PATH=$PATH:$tools/package-managers/bin
  export CONAN_HOME=$work/conan
  conan profile detect
  cat >profile <<END
include(default)
[settings]
compiler.cppstd=17
[platform_requires]
cli11/2.1.2
fmt/9.1.0
nlohmann_json/3.11.2
rapidjson/1.1.0
zlib/1.2.13
[conf]
tools.build:jobs=$jobs
tools.cmake.cmaketoolchain:generator=Ninja
tools.cmake.cmaketoolchain:extra_variables={"CMAKE_CXX_FLAGS_RELEASE": "$quick_flags", "CMAKE_UNITY_BUILD": "ON", "CMAKE_UNITY_BUILD_BATCH_SIZE": "64"}
END
  for linkage in shared static; do
    shared=False
    [[ $linkage == static ]] || shared=True
    options=(--no-remote --profile ./profile --options "recfn/*:shared=$shared")
    conan create "$root" "${options[@]}"
    conan install --requires "recfn/$version" "${options[@]}" --generator CMakeDeps \
      --generator CMakeToolchain --deployer direct_deploy --output-folder $linkage
    use_package $linkage "$work/$linkage/direct_deploy/recfn/bin/recfn" \
      -DCMAKE_TOOLCHAIN_FILE="$work/$linkage/conan_toolchain.cmake" -DCMAKE_BUILD_TYPE=Release
  done
}

row_vcpkg() {
  local port installed=$work/installed/x64-linux
  export VCPKG_ROOT=$tools/package-managers/share/vcpkg VCPKG_FORCE_SYSTEM_BINARIES=1
  export VCPKG_DISABLE_METRICS=1 VCPKG_MAX_CONCURRENCY=$jobs
  prints "\"version\": \"$version\"" cat "$root/packaging/vcpkg/recfn/vcpkg.json"
  # An empty port is vcpkg's way to take a library from the system.
  for port in cli11 fmt nlohmann-json rapidjson zlib; do
    mkdir -p system/$port
    echo "{\"name\": \"$port\", \"version\": \"0\"}" >system/$port/vcpkg.json
    echo 'set(VCPKG_POLICY_EMPTY_PACKAGE enabled)' >system/$port/portfile.cmake
  done
  install -D "$VCPKG_ROOT/triplets/x64-linux.cmake" triplets/x64-linux.cmake
  echo "set(VCPKG_CMAKE_CONFIGURE_OPTIONS" -DCMAKE_UNITY_BUILD{=ON,_BATCH_SIZE=64} \
    -DCMAKE_CXX_FLAGS_{DEBUG,RELEASE}=$quick_flags ")" >>triplets/x64-linux.cmake
  "$tools/package-managers/bin/vcpkg" install recfn --overlay-ports={"$root/packaging/vcpkg",system} \
    --overlay-triplets=triplets --binarysource=clear --no-downloads --enforce-port-checks \
    --downloads-root="$work/downloads" --x-install-root="$work/installed" \
    --x-buildtrees-root="$work/buildtrees" --x-packages-root="$work/packages"
  rm -r buildtrees packages
  use_package static "$installed/tools/recfn/recfn" -DVCPKG_INSTALLED_DIR="$work/installed" \
    -DCMAKE_TOOLCHAIN_FILE="$VCPKG_ROOT/scripts/buildsystems/vcpkg.cmake"
  prints '^-I' env PKG_CONFIG_PATH="$installed/lib/pkgconfig" pkg-config --cflags recfn
}

row_wheel() {
  local python=$tools/python/bin/python offline=(--no-deps --no-index --no-cache-dir)
  SKBUILD_BUILD_DIR=$work/build SKBUILD_CMAKE_DEFINE=CMAKE_CXX_FLAGS_RELEASE=$quick_flags \
    "$python" -m pip wheel --no-build-isolation "${offline[@]}" "$root"
  "$python" -m pip install "${offline[@]}" --target site recfn-*.whl
  rm -r build
  readelf --dynamic site/bin/recfn site/recfn/_core*.so site/recfn/lib/*.so.* >dynamic
  prints 'NEEDED.*libc\.so' cat dynamic
  never_prints NEEDED \
    grep -vE '\[(librecfn(-timer)?|libstdc\+\+|libgcc_s|lib(c|m|dl|rt|pthread)|ld-linux[^.]*)\.so' dynamic
  never_prints ' (deflate|inflate|crc32|gz)' nm --dynamic site/recfn/lib/librecfn.so.2

  export PYTHONPATH=$work/site
  site/bin/recfn run --out python.json.gz -- \
    "$python" -c 'import recfn; recfn.record_function("in_python")(lambda: 0)()'
  prints 'in_python +1 ' site/bin/recfn report python.json.gz
  use_package shared "$work/site/bin/recfn" \
    -Drecfn_DIR="$("$python" -c 'import recfn; print(recfn.get_cmake_dir())')"
}

[[ $(type -t "row_${1:-}") == function ]] || fail "no package manager is called '${1:-}'"
"row_$1"

# Each recfn_need_* function makes a dependency's usual target visible in the calling directory. It
# takes the one that a parent project has, else the system's, else fetches a pinned version.

# Sets <name>_SOURCE_DIR. Further arguments go to FetchContent_Declare.
function(recfn_fetch name repository tag commit)
  include(FetchContent)
  FetchContent_GetProperties(${name})
  if(NOT ${name}_POPULATED)
    message(STATUS "recfn: fetching ${repository} ${tag}, which is not installed")
    # A shallow clone can only ask for a tag. The checkout then fails if the tag has been moved.
    FetchContent_Declare(${name}
      GIT_REPOSITORY https://github.com/${repository}.git
      GIT_TAG ${tag}
      GIT_SHALLOW ON
      GIT_CONFIG advice.detachedHead=false
      UPDATE_DISCONNECTED ON
      PATCH_COMMAND git checkout --quiet ${commit}
      ${ARGN})
    FetchContent_MakeAvailable(${name})
  endif()
  set(${name}_SOURCE_DIR ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

# The library's own dependencies are fetched as bare sources: their build files would put options,
# targets and install rules into a parent project.
set(recfn_sources_only SOURCE_SUBDIR no-such-folder)

function(recfn_need_fmt)
  if(NOT TARGET fmt::fmt-header-only)
    find_package(fmt 9 QUIET)
  endif()
  if(NOT TARGET fmt::fmt-header-only)
    recfn_fetch(recfn_fmt fmtlib/fmt 12.2.0 1be298e1bd68957e4cd352e1f676f00e07dcfb57
      ${recfn_sources_only})
    add_library(fmt::fmt-header-only INTERFACE IMPORTED)
    target_include_directories(fmt::fmt-header-only INTERFACE ${recfn_fmt_SOURCE_DIR}/include)
    target_compile_definitions(fmt::fmt-header-only INTERFACE FMT_HEADER_ONLY=1)
  endif()
endfunction()

function(recfn_need_json)
  if(NOT TARGET nlohmann_json::nlohmann_json)
    find_package(nlohmann_json 3.9 QUIET)
  endif()
  if(NOT TARGET nlohmann_json::nlohmann_json)
    recfn_fetch(recfn_json nlohmann/json v3.11.3 9cca280a4d0ccf0c08f47a99aa71d1b0e52f8d03
      ${recfn_sources_only})
    add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
    target_include_directories(nlohmann_json::nlohmann_json INTERFACE
      ${recfn_json_SOURCE_DIR}/include)
  endif()
endfunction()

# Traces are read with its streaming parser. It gets a namespace of its own, so that a static recfn
# shares no inline function with a program that has another version.
function(recfn_need_rapidjson)
  if(NOT TARGET recfn::rapidjson)
    find_path(RECFN_RAPIDJSON_INCLUDE_DIR rapidjson/reader.h)
    set(headers ${RECFN_RAPIDJSON_INCLUDE_DIR})
    if(NOT headers)
      recfn_fetch(recfn_rapidjson Tencent/rapidjson v1.1.0 f54b0e47a08782a6131cc3d60f94d038fa6e0a51
        ${recfn_sources_only})
      set(headers ${recfn_rapidjson_SOURCE_DIR}/include)
    endif()
    add_library(recfn::rapidjson INTERFACE IMPORTED)
    target_include_directories(recfn::rapidjson INTERFACE ${headers})
    target_compile_definitions(recfn::rapidjson INTERFACE RAPIDJSON_NAMESPACE=recfn_rapidjson)
  endif()
endfunction()

# Defines ZLIB::ZLIB as the system's libz.a, if that can go into a shared library. Debian's can only
# while its symbols are kept from being exported.
function(recfn_find_zlib_archive)
  find_library(RECFN_ZLIB_ARCHIVE libz.a)
  find_path(RECFN_ZLIB_INCLUDE_DIR zlib.h)
  if(NOT RECFN_ZLIB_ARCHIVE OR NOT RECFN_ZLIB_INCLUDE_DIR)
    return()
  endif()
  include(CheckCXXSourceCompiles)
  set(hide LINKER:--exclude-libs,libz.a)
  set(CMAKE_REQUIRED_FLAGS -fPIC)
  set(CMAKE_REQUIRED_INCLUDES ${RECFN_ZLIB_INCLUDE_DIR})
  set(CMAKE_REQUIRED_LIBRARIES ${RECFN_ZLIB_ARCHIVE})
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared ${hide})
  check_cxx_source_compiles("#include <zlib.h>\nint main() { return deflate(0, 0) + inflate(0, 0); }"
    RECFN_ZLIB_ARCHIVE_FITS)
  if(RECFN_ZLIB_ARCHIVE_FITS)
    add_library(ZLIB::ZLIB STATIC IMPORTED)
    set_target_properties(ZLIB::ZLIB PROPERTIES
      IMPORTED_LOCATION ${RECFN_ZLIB_ARCHIVE}
      INTERFACE_INCLUDE_DIRECTORIES ${RECFN_ZLIB_INCLUDE_DIR}
      INTERFACE_LINK_OPTIONS ${hide})
  endif()
endfunction()

# A fetched zlib becomes part of whatever links it, so that an installed recfn needs none.
function(recfn_need_zlib)
  if(NOT TARGET ZLIB::ZLIB AND RECFN_STATIC_ZLIB)
    recfn_find_zlib_archive()
  elseif(NOT TARGET ZLIB::ZLIB)
    find_package(ZLIB QUIET)
  endif()
  if(NOT TARGET ZLIB::ZLIB)
    recfn_fetch(recfn_zlib madler/zlib v1.3.1 51b7f2abdade71cd9bb0e7a373ef2610ec6f9daf
      ${recfn_sources_only})
    if(NOT TARGET recfn_zlib)
      add_subdirectory(${PROJECT_SOURCE_DIR}/cmake/zlib ${PROJECT_BINARY_DIR}/zlib)
    endif()
    add_library(ZLIB::ZLIB INTERFACE IMPORTED)
    target_link_libraries(ZLIB::ZLIB INTERFACE recfn_zlib)
    target_sources(ZLIB::ZLIB INTERFACE $<TARGET_OBJECTS:recfn_zlib>)
  endif()
endfunction()

function(recfn_need_cli11)
  if(NOT TARGET CLI11::CLI11)
    find_package(CLI11 2.1 CONFIG QUIET)
  endif()
  if(NOT TARGET CLI11::CLI11)
    recfn_fetch(recfn_cli11 CLIUtils/CLI11 v2.4.2 6c7b07a878ad834957b98d0f9ce1dbe0cb204fc9
      ${recfn_sources_only})
    add_library(CLI11::CLI11 INTERFACE IMPORTED)
    target_include_directories(CLI11::CLI11 INTERFACE ${recfn_cli11_SOURCE_DIR}/include)
  endif()
endfunction()

function(recfn_need_gtest)
  if(NOT TARGET GTest::gtest_main)
    find_package(GTest 1.11 CONFIG QUIET)
  endif()
  if(NOT TARGET GTest::gtest_main)
    set(BUILD_SHARED_LIBS OFF)
    set(BUILD_GMOCK OFF)
    set(INSTALL_GTEST OFF)
    set(CMAKE_UNITY_BUILD OFF)
    recfn_fetch(googletest google/googletest v1.15.2 b514bdc898e2951020cbdca1304b75f5950d1f59)
  endif()
endfunction()

function(recfn_need_benchmark)
  if(NOT TARGET benchmark::benchmark)
    find_package(benchmark 1.7 QUIET)
  endif()
  if(NOT TARGET benchmark::benchmark)
    set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # Lets these variables override its options.
    set(BUILD_SHARED_LIBS OFF)
    set(BENCHMARK_ENABLE_TESTING OFF)
    set(BENCHMARK_ENABLE_INSTALL OFF)
    set(BENCHMARK_ENABLE_WERROR OFF)
    set(CMAKE_UNITY_BUILD OFF)
    recfn_fetch(benchmark google/benchmark v1.9.1 c58e6d0710581e3a08d65c349664128a8d9a2461)
  endif()
endfunction()

# Defines recfn_dnnl where oneDNN is installed. Debian's own package config demands OpenCL.
function(recfn_find_dnnl)
  find_path(RECFN_DNNL_INCLUDE_DIR dnnl.h)
  find_library(RECFN_DNNL_LIBRARY dnnl)
  if(RECFN_DNNL_INCLUDE_DIR AND RECFN_DNNL_LIBRARY AND NOT TARGET recfn_dnnl)
    add_library(recfn_dnnl UNKNOWN IMPORTED)
    set_target_properties(recfn_dnnl PROPERTIES
      IMPORTED_LOCATION "${RECFN_DNNL_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${RECFN_DNNL_INCLUDE_DIR}")
  endif()
endfunction()

cmake_minimum_required(VERSION 3.21)

file(READ "${CMAKE_CURRENT_SOURCE_DIR}/include/recfn/version.hpp" version_header)
string(REGEX MATCH "MAJOR ([0-9]+).*MINOR ([0-9]+).*PATCH ([0-9]+)" version_match "${version_header}")
project(recfn
  VERSION "${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3}"
  DESCRIPTION "Guards for hot C++ code, observers for them, and a benchmark timer"
  LANGUAGES CXX)

option(RECFN_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(RECFN_BUILD_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(RECFN_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(RECFN_BUILD_COMMAND "Build the recfn command" ${PROJECT_IS_TOP_LEVEL})
option(RECFN_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(RECFN_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(RECFN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

# Shared unless told otherwise: a process needs one registry, however many plugins link recfn.
if(DEFINED BUILD_SHARED_LIBS AND NOT BUILD_SHARED_LIBS)
  set(RECFN_LIBRARY_TYPE STATIC)
else()
  set(RECFN_LIBRARY_TYPE SHARED)
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  if(NOT DEFINED CMAKE_CXX_STANDARD)
    set(CMAKE_CXX_STANDARD 20)
  endif()
  set(CMAKE_CXX_EXTENSIONS OFF)
endif()

if(RECFN_INSTALL)
  include(GNUInstallDirs)
endif()
include(cmake/dependencies.cmake)
include(cmake/warnings.cmake)
include(cmake/sanitizers.cmake)
include(cmake/targets.cmake)
include(cmake/layouts.cmake)

add_subdirectory(src)
if(RECFN_INSTALL)
  include(cmake/install.cmake)
endif()

if(RECFN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(RECFN_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(RECFN_BUILD_BENCH)
  add_subdirectory(bench)
endif()

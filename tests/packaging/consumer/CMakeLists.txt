# An outside project that gets recfn in the way that WAY names.
cmake_minimum_required(VERSION 3.21)
project(consumer VERSION 0.1 LANGUAGES CXX)

# Older than recfn needs: its targets must raise this by themselves. Conan leaves it to the profile.
set(CMAKE_CXX_STANDARD 14 CACHE STRING "")

include(leaks.cmake)
remember_settings()

if(WAY STREQUAL "find_package")
  find_package(recfn 1.0 REQUIRED)
elseif(WAY STREQUAL "fetch_content")
  include(FetchContent)
  FetchContent_Declare(recfn GIT_REPOSITORY ${RECFN_URL} GIT_TAG main)
  FetchContent_MakeAvailable(recfn)
else()
  add_subdirectory(${RECFN_FOLDER} _deps/recfn-build)
endif()

if(NOT WAY STREQUAL "find_package" AND NOT RECFN_INSTALL)
  check_settings()
endif()

add_executable(guarded guarded.cpp)
target_link_libraries(guarded PRIVATE recfn::recfn)

add_executable(observed observed.cpp)
target_link_libraries(observed PRIVATE recfn::recfn)

add_executable(timed timed.cpp)
target_link_libraries(timed PRIVATE recfn::timer)
recfn_add_layouts(timed COUNT 2)

add_library(plugin MODULE guarded.cpp)
target_link_libraries(plugin PRIVATE recfn::recfn)

add_library(vanished OBJECT ../../portable/vanishing/guards.cpp)
target_link_libraries(vanished PRIVATE recfn::disabled)

# Google Benchmark may be found after recfn. The system's is built for libstdc++.
find_package(benchmark QUIET)
if(benchmark_FOUND AND NOT CMAKE_CXX_FLAGS MATCHES "-stdlib=libc")
  add_executable(benchmarked benchmarked.cpp)
  target_link_libraries(benchmarked PRIVATE benchmark::benchmark recfn::benchmark_main)
endif()

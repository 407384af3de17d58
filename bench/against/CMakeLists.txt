# A project of its own, for `./dev bench --against`: this tree's benchmark, main and layouts, with
# the library from the folder RECFN_SOURCE, which may be too old to have them.
cmake_minimum_required(VERSION 3.21)
project(recfn_against LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)

# Layouts move only the code that is linked into the program.
set(BUILD_SHARED_LIBS OFF)
add_subdirectory(${RECFN_SOURCE} recfn EXCLUDE_FROM_ALL)

include(../../cmake/dependencies.cmake)
include(../../cmake/layouts.cmake)
recfn_need_benchmark()
add_executable(hot_paths hot_paths.cpp ../../src/compare/benchmark_main.cpp)
target_link_libraries(hot_paths PRIVATE recfn::recfn benchmark::benchmark)
recfn_add_layouts(hot_paths)

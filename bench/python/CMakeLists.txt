# The bindings that python_bench.py compares. It builds them against the installed package; the
# main build includes them so that they are checked with everything else.
cmake_minimum_required(VERSION 3.21)
project(recfn_variants LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(recfn REQUIRED)
elseif(NOT RECFN_BUILD_PYTHON)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(recfn_variants NOMINSIZE NB_SUPPRESS_WARNINGS variants.cpp)
target_link_libraries(recfn_variants PRIVATE recfn::recfn)

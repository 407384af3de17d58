# An extension whose C++ scopes share a timeline with Python's. Any binding library would do.
cmake_minimum_required(VERSION 3.21)
project(primes LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
if(NOT TARGET recfn::recfn)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import recfn; print(recfn.get_cmake_dir())"
    OUTPUT_VARIABLE recfn_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  find_package(recfn REQUIRED)
endif()

Python_add_library(primes MODULE WITH_SOABI primes.cpp)
target_link_libraries(primes PRIVATE recfn::recfn)

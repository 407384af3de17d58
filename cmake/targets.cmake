# What all of the project's libraries, programs and tests have in common.

# It stays as it is, so that a plugin from an earlier release finds its host's library. The C++
# names have a version of their own, in <recfn/detail/config.hpp>.
set(RECFN_SOVERSION 2)

# Without the attribute that exports a name, all names have to be visible.
set(RECFN_VISIBILITY hidden)
if(CMAKE_CXX_FLAGS MATCHES "RECFN_NO_EXTENSIONS")
  set(RECFN_VISIBILITY default)
endif()

# recfn_add_library(<target> <exported name>): a public library, known as recfn::<exported name>.
function(recfn_add_library target exported_name)
  add_library(${target} ${RECFN_LIBRARY_TYPE})
  add_library(recfn::${exported_name} ALIAS ${target})
  # A parent project in C has no C++ compiler, and would refuse the feature.
  target_compile_features(${target} PUBLIC $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${exported_name}
    VERSION ${RECFN_SOVERSION}.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH}
    SOVERSION ${RECFN_SOVERSION}
    # With these two, the shared and the static library are made of the same objects.
    POSITION_INDEPENDENT_CODE ON
    DEFINE_SYMBOL ""
    CXX_VISIBILITY_PRESET ${RECFN_VISIBILITY}
    VISIBILITY_INLINES_HIDDEN ON)
  if(RECFN_LIBRARY_TYPE STREQUAL "SHARED" AND WIN32)
    target_compile_definitions(${target} PRIVATE RECFN_DETAIL_BUILDING_DLL INTERFACE RECFN_DLL)
  elseif(RECFN_LIBRARY_TYPE STREQUAL "SHARED" AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
    target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}")
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${exports})
  endif()
  recfn_enable_warnings(${target})
endfunction()

# recfn_add_program(<name> SOURCES ... [LIBRARIES ...])
function(recfn_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  recfn_enable_warnings(${name})
endfunction()

# recfn_add_gtest(<name> SOURCES ... [LIBRARIES ...] [LABEL <label>]): each test has a process.
# Tests may include "support/...", and the library's private headers as "core/...".
function(recfn_add_gtest name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "")
  recfn_add_program(${name} ${arg_UNPARSED_ARGUMENTS})
  if(arg_LABEL)
    set(label LABELS ${arg_LABEL})
  endif()
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES TIMEOUT 300 ${label})
endfunction()

# recfn_reach_private(<test> <file under src>): lets a test call what the shared library hides.
function(recfn_reach_private test source)
  if(RECFN_LIBRARY_TYPE STREQUAL "SHARED")
    target_sources(${test} PRIVATE ${PROJECT_SOURCE_DIR}/src/${source})
  endif()
endfunction()

# recfn_add_example(<name> SOURCES ... [LIBRARIES ...] [ARGS ...] [PRINTS <regex>]): a program that
# CTest also runs. It must exit with 0, and print something that matches the expression.
function(recfn_add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PRINTS" "SOURCES;LIBRARIES;ARGS")
  recfn_add_program(${name} SOURCES ${arg_SOURCES} LIBRARIES ${arg_LIBRARIES})
  recfn_add_run_test(example.${name} ${name} ARGS ${arg_ARGS} PRINTS "${arg_PRINTS}")
endfunction()

# recfn_add_run_test(<test> <program> [ARGS ...] [EXITS <code>] [PRINTS <regex>]): checks the exit
# code and the output together, which CTest's own properties cannot.
function(recfn_add_run_test test program)
  if(NOT RECFN_BUILD_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "EXITS;PRINTS" "ARGS")
  if(NOT arg_EXITS)
    set(arg_EXITS 0)
  endif()
  add_test(NAME ${test} COMMAND ${CMAKE_COMMAND} "-DEXITS=${arg_EXITS}" "-DPRINTS=${arg_PRINTS}"
    -P ${PROJECT_SOURCE_DIR}/cmake/run_and_check.cmake
    -- ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${program}> ${arg_ARGS})
  set_tests_properties(${test} PROPERTIES TIMEOUT 300)
endfunction()

# recfn_add_script_test(<test> <script> <argument>...): a Bash script that runs compilers and build
# tools. It exits with 77 to skip. The name up to its first dot is the test's label.
function(recfn_add_script_test test script)
  string(REGEX REPLACE "\\..*" "" label ${test})
  add_test(NAME ${test} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(${test} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

recfn_need_json()
find_package(Threads REQUIRED)

# Few machines have a German locale installed. Latin-1 is much quicker to make than UTF-8.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
if(NOT EXISTS ${locales}/de_DE/LC_NUMERIC)
  file(MAKE_DIRECTORY ${locales})
  execute_process(COMMAND localedef -i de_DE -f ISO-8859-1 ${locales}/de_DE OUTPUT_QUIET ERROR_QUIET)
endif()

recfn_add_gtest(timer_test
  SOURCES
    compare_test.cpp
    files_test.cpp
    paired_test.cpp
    stopping_rules_test.cpp
    terminal_test.cpp
    timer_test.cpp
    vectors_test.cpp
  LIBRARIES recfn::timer nlohmann_json::nlohmann_json)
target_compile_definitions(timer_test PRIVATE
  RECFN_TIMER_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
  RECFN_TIMER_LOCALES="${locales}")

if(RECFN_SANITIZE)
  return()
endif()

foreach(level O0 O2)
  recfn_add_program(barrier_check_${level} SOURCES barrier_check.cpp LIBRARIES recfn::timer Threads::Threads)
  target_compile_options(barrier_check_${level} PRIVATE -${level} -fno-exceptions -fno-rtti)
endforeach()
recfn_add_run_test(timer.barrier_unoptimised barrier_check_O0 PRINTS "0 failures, warned")
recfn_add_run_test(timer.barrier barrier_check_O2 PRINTS "0 failures, no warning")

# The barrier is inline assembly, which each compiler treats in its own way.
find_program(RECFN_CLANG clang++)
if(RECFN_CLANG AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME timer.barrier_under_clang
    COMMAND sh -c "\"$@\" -o barrier_check_clang && ./barrier_check_clang" sh
      ${RECFN_CLANG} -std=c++17 -O2 -pthread -fno-exceptions -fno-rtti
      -Wall -Wextra -Wshadow -Wpedantic -Werror -I${PROJECT_SOURCE_DIR}/include
      ${CMAKE_CURRENT_SOURCE_DIR}/barrier_check.cpp $<TARGET_FILE:recfn_timer>
      -Wl,-rpath,$<TARGET_FILE_DIR:recfn_timer>)
endif()

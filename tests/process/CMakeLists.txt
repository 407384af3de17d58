# Each of these tests needs a process, and often a program, of its own.

add_library(recfn_process_support STATIC support/check.cpp)
target_include_directories(recfn_process_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(recfn_process_support PUBLIC ${CMAKE_DL_LIBS})
target_compile_features(recfn_process_support PUBLIC cxx_std_17)
recfn_enable_warnings(recfn_process_support)
if(RECFN_SANITIZE)
  target_compile_definitions(recfn_process_support PUBLIC RECFN_SANITIZED)
endif()

add_library(recfn_new_hook OBJECT support/new_hook.cpp)
target_link_libraries(recfn_new_hook PRIVATE recfn_process_support)
recfn_enable_warnings(recfn_new_hook)

# recfn_add_process_test(<name> <library>...): builds <name>.cpp, whose main() calls run_cases().
function(recfn_add_process_test name)
  recfn_add_program(process_${name} SOURCES ${name}.cpp LIBRARIES recfn_process_support ${ARGN})
  add_test(NAME process.${name} COMMAND process_${name})
  set_tests_properties(process.${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
endfunction()

foreach(name independent_draws short_threads signals)
  recfn_add_process_test(${name} recfn::recfn)
endforeach()
if(RECFN_SYSTEM STREQUAL "linux")
  recfn_add_process_test(no_membarrier recfn::recfn)
endif()
# musl cancels a thread without unwinding. With libc++, even a program without recfn cannot be
# cancelled through a destructor or a rethrow.
if(RECFN_HAS_GLIBC AND NOT CMAKE_CXX_FLAGS MATCHES "-stdlib=libc")
  recfn_add_process_test(cancellation recfn::recfn)
endif()
# g++ has them by default from version 11.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 11)
  recfn_add_process_test(coroutines recfn::recfn)
  target_compile_features(process_coroutines PRIVATE cxx_std_20)
endif()
# Clang's ThreadSanitizer has an operator new that cannot be replaced.
if(NOT RECFN_SANITIZE STREQUAL "thread" OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  recfn_add_process_test(guarded_allocator recfn::recfn recfn_new_hook)
endif()

# A sanitizer's own allocator can hang a child of a busy parent, and cannot be replaced.
if(NOT RECFN_SANITIZE)
  if(RECFN_SYSTEM STREQUAL "linux")
    recfn_add_process_test(fences recfn::recfn)
  endif()
  recfn_add_process_test(fork recfn::recfn)
  recfn_add_process_test(warm_thread recfn::recfn)
endif()
# ThreadSanitizer calls mmap before it can run instrumented code.
if(NOT RECFN_SANITIZE MATCHES thread)
  recfn_add_process_test(allocation_failure recfn::recfn recfn_new_hook)
endif()

# Static objects are constructed in link order, and destroyed in reverse. GCC's LTO turns both round.
foreach(half observers scopes)
  add_library(process_lifetime_${half} OBJECT lifetime_${half}.cpp)
  target_link_libraries(process_lifetime_${half} PRIVATE recfn::recfn)
  recfn_enable_warnings(process_lifetime_${half})
endforeach()

set(at_thread_exit "cold thread_local 16/16" "key destructor 16/16")
if(NOT RECFN_HAS_GLIBC)
  list(REVERSE at_thread_exit)
endif()

function(recfn_add_lifetime_test first second seen_in_constructor seen_in_destructor)
  set(objects $<TARGET_OBJECTS:process_lifetime_${first}> $<TARGET_OBJECTS:process_lifetime_${second}>)
  if(CMAKE_INTERPROCEDURAL_OPTIMIZATION AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(REVERSE objects)
  endif()
  recfn_add_program(process_${first}_first LIBRARIES recfn::recfn SOURCES ${objects})
  string(JOIN ", " seen "^static constructor ${seen_in_constructor}" ${at_thread_exit}
    "warm thread_local 16/16" "main thread_local 16/16"
    "static destructor ${seen_in_destructor}" "last 8/8, $")
  recfn_add_run_test(process.lifetime_${first}_first process_${first}_first EXITS 42 PRINTS ${seen})
endfunction()

recfn_add_lifetime_test(observers scopes 16/16 16/16)
recfn_add_lifetime_test(scopes observers 0/0 8/8)

# Each module that links the static library has a registry of its own.
if(RECFN_LIBRARY_TYPE STREQUAL "SHARED")
  foreach(name one two)
    add_library(plugin_${name} MODULE plugin.cpp)
    target_compile_definitions(plugin_${name} PRIVATE PLUGIN_NAME="${name}")
    target_link_libraries(plugin_${name} PRIVATE recfn::recfn)
    set_target_properties(plugin_${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
    recfn_enable_warnings(plugin_${name})
  endforeach()
  add_library(tls_filler MODULE tls_filler.cpp)
  add_library(older_plugin MODULE older_plugin.cpp)
  set_target_properties(tls_filler older_plugin PROPERTIES PREFIX "")

  recfn_add_process_test(plugins recfn::recfn)
  recfn_add_process_test(late_loading Threads::Threads)
  add_dependencies(process_plugins plugin_one plugin_two older_plugin)
  add_dependencies(process_late_loading plugin_one plugin_two tls_filler)
endif()

if(NOT RECFN_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(compile)
endif()

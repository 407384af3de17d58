if(NOT RECFN_BUILD_COMMAND OR CMAKE_CROSSCOMPILING)
  return()
endif()
include(../readers/python_tests.cmake)
recfn_need_fmt()
recfn_need_zlib()
recfn_add_program(cli_job SOURCES job.cpp LIBRARIES recfn::recfn)
recfn_add_unittest(cli.command
  RECFN_COMMAND=$<TARGET_FILE:recfn_command> RECFN_JOB=$<TARGET_FILE:cli_job>)
if(NOT RECFN_SANITIZE)
  recfn_add_unittest(cli.diff_page
    RECFN_COMMAND=$<TARGET_FILE:recfn_command> PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/readers)
endif()

if(NOT RECFN_SYSTEM STREQUAL "linux")
  return()
endif()
recfn_add_gtest(attach_test
  SOURCES rights_test.cpp top_view_test.cpp
    ${PROJECT_SOURCE_DIR}/src/cli/attach/rights.cpp ${PROJECT_SOURCE_DIR}/src/cli/attach/top_view.cpp
    $<TARGET_OBJECTS:recfn>
  LIBRARIES fmt::fmt-header-only ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(attach_test PRIVATE ${PROJECT_SOURCE_DIR}/include)

add_library(attach_host_main OBJECT attach_host.cpp)
target_link_libraries(attach_host_main PRIVATE recfn::recfn)
target_compile_definitions(attach_host_main PRIVATE RECFN_HAS_SANITIZER=${sanitized})
recfn_enable_warnings(attach_host_main)
# For its small fiber, as docs/fibers.md advises.
if(RECFN_TEST_SINGLE_HEADER OR NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_link_options(attach_host_main INTERFACE LINKER:-z,now)
endif()
recfn_add_program(attach_host LIBRARIES attach_host_main recfn::recfn)
recfn_add_program(attach_refusing SOURCES ../runtime/opt_out.cpp
  LIBRARIES attach_host_main recfn::recfn)
recfn_add_program(attach_static SOURCES $<TARGET_OBJECTS:recfn>
  LIBRARIES attach_host_main ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(attach_static PRIVATE -s LINKER:--gc-sections)
if(RECFN_LIBRARY_TYPE STREQUAL "SHARED")
  # Not every toolchain drops the unused shared library by itself.
  target_link_options(attach_static PRIVATE LINKER:--as-needed)
endif()
set(hosts RECFN_COMMAND=$<TARGET_FILE:recfn_command> RECFN_HOSTS=${CMAKE_CURRENT_BINARY_DIR})
recfn_add_unittest(cli.attach ${hosts})
# Sanitizers have their own allocator, and run signal handlers late.
if(NOT RECFN_SANITIZE)
  if(RECFN_HAS_GLIBC)
    recfn_add_program(attach_pool SOURCES guarded_pool.cpp LIBRARIES attach_host_main recfn::recfn)
    # No call stack shows an allocator that is inlined.
    set_target_properties(attach_pool PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  endif()
  if(TARGET recfn_allocations)
    recfn_add_unittest(cli.combinations ${hosts} RECFN_HOOK=$<TARGET_FILE:recfn_allocations>)
  endif()
  recfn_add_unittest(cli.attach_limits ${hosts})
  recfn_add_unittest(cli.top ${hosts} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/service)
endif()

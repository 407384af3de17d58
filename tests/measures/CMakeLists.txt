recfn_add_gtest(measures_test SOURCES cpu_test.cpp results_test.cpp LIBRARIES recfn::recfn recfn::timer)
if(NOT TARGET recfn::allocations)
  return()
endif()
target_sources(measures_test PRIVATE allocations_test.cpp)
target_link_libraries(measures_test PRIVATE recfn::allocations)

if(RECFN_BUILD_COMMAND AND NOT CMAKE_CROSSCOMPILING AND NOT RECFN_SANITIZE)
  include(../readers/python_tests.cmake)
  recfn_add_program(allocating_job SOURCES allocating_job.cpp LIBRARIES recfn::recfn)
  add_library(allocating_plugin MODULE allocating_plugin.cpp)
  recfn_enable_warnings(allocating_plugin)
  add_library(static_runtime_plugin MODULE allocating_plugin.cpp)
  target_link_options(static_runtime_plugin PRIVATE -static-libstdc++)
  add_library(own_new_plugin MODULE own_new_plugin.cpp)
  target_link_libraries(own_new_plugin PRIVATE Threads::Threads)
  add_executable(plugin_host plugin_host.cpp)
  target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(plugin_host PRIVATE LINKER:--as-needed)
  add_executable(static_runtime_job static_runtime_job.cpp)
  target_link_libraries(static_runtime_job PRIVATE recfn::allocations)
  target_link_options(static_runtime_job PRIVATE -static-libstdc++)
  add_test(NAME measures.static_runtime COMMAND static_runtime_job)
  foreach(target static_runtime_job static_runtime_plugin own_new_plugin plugin_host)
    target_compile_features(${target} PRIVATE cxx_std_17)
  endforeach()
  recfn_add_unittest(measures.command
    RECFN_HOST=$<TARGET_FILE:plugin_host> RECFN_OWN_NEW_PLUGIN=$<TARGET_FILE:own_new_plugin>
    RECFN_STATIC_PLUGIN=$<TARGET_FILE:static_runtime_plugin>
    RECFN_COMMAND=$<TARGET_FILE:recfn_command> RECFN_JOB=$<TARGET_FILE:allocating_job>
    RECFN_HOOK=$<TARGET_FILE:recfn_allocations> RECFN_PLUGIN=$<TARGET_FILE:allocating_plugin>
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/readers)
endif()

# What is different on Windows. These few programs are also the smoke test of `.ci/run`.
recfn_add_program(windows_host SOURCES host.cpp LIBRARIES recfn::recfn)
recfn_add_program(windows_unwilling_host SOURCES host.cpp ../runtime/opt_out.cpp LIBRARIES recfn::recfn)
add_library(windows_plugin MODULE plugin.cpp)
target_link_libraries(windows_plugin PRIVATE recfn::recfn)
recfn_enable_warnings(windows_plugin)

recfn_add_gtest(windows_test SOURCES library_test.cpp programs_test.cpp LABEL windows
  LIBRARIES recfn::recfn recfn::timer)
target_compile_definitions(windows_test PRIVATE
  HOST="$<TARGET_FILE:windows_host>"
  UNWILLING_HOST="$<TARGET_FILE:windows_unwilling_host>"
  PLUGIN="$<TARGET_FILE:windows_plugin>"
  SHARED=$<STREQUAL:${RECFN_LIBRARY_TYPE},SHARED>)
add_dependencies(windows_test windows_host windows_unwilling_host windows_plugin)
if(RECFN_BUILD_COMMAND)
  target_compile_definitions(windows_test PRIVATE COMMAND="$<TARGET_FILE:recfn_command>")
  add_dependencies(windows_test recfn_command)
endif()

if(NOT RECFN_BUILD_COMMAND)
  return()
endif()
recfn_need_fmt()
recfn_add_program(attach_bench SOURCES attach_bench.cpp LIBRARIES recfn::recfn fmt::fmt-header-only)
add_dependencies(attach_bench recfn_command)
target_compile_definitions(attach_bench PRIVATE
  RECFN_COMMAND="$<TARGET_FILE:recfn_command>" RECFN_SCRATCH="${CMAKE_CURRENT_BINARY_DIR}")

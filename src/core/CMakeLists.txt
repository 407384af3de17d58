target_sources(recfn PRIVATE
  begin.cpp
  context.cpp
  dispatch_plan.cpp
  end.cpp
  errors.cpp
  frame_pool.cpp
  observer.cpp
  outputs.cpp
  overhead.cpp
  pending.cpp
  quiescence.cpp
  registry.cpp
  scope_stack.cpp
  site_rates.cpp
  site_table.cpp
  thread_events.cpp
  thread_state.cpp
  torch_ops.cpp
)

# Many Intel CPUs decode a jump afresh each time if it touches a 32-byte boundary. Link-time
# optimisation cannot keep assembler options apart by file.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  include(CheckCXXCompilerFlag)
  set(pad_jumps -mbranches-within-32B-boundaries)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set(pad_jumps -Wa,${pad_jumps})
  endif()
  check_cxx_compiler_flag(${pad_jumps} RECFN_CAN_PAD_JUMPS)
  if(RECFN_CAN_PAD_JUMPS)
    set_source_files_properties(begin.cpp end.cpp pending.cpp ../observers/statistics/statistics_observer.cpp
      ../observers/timeline/timeline_observer.cpp TARGET_DIRECTORY recfn
      PROPERTIES COMPILE_OPTIONS "${pad_jumps};-falign-functions=64")
  endif()
endif()

recfn_add_program(count_instructions SOURCES count_instructions.cpp LIBRARIES recfn::recfn)
recfn_add_program(time_guards SOURCES time_guards.cpp LIBRARIES runtime_archive)

# The counts are those of one toolchain.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\."
   AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_BUILD_TYPE STREQUAL "Release"
   AND RECFN_LIBRARY_TYPE STREQUAL "SHARED" AND NOT RECFN_SANITIZE
   AND RECFN_SYSTEM STREQUAL "linux" AND NOT CMAKE_CXX_FLAGS MATCHES "RECFN_NO_EXTENSIONS"
   AND NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  recfn_add_script_test(cost.instructions check_instructions.sh $<TARGET_FILE:count_instructions>)
endif()

# Every build compiles the target, so that it cannot rot; the fuzz preset also links it.
add_library(fuzz_parsers_code OBJECT fuzz_parsers.cpp)
target_include_directories(fuzz_parsers_code PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_parsers_code PUBLIC recfn::recfn recfn::timer)
recfn_enable_warnings(fuzz_parsers_code)

if(RECFN_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(fuzz_parsers)
  target_link_libraries(fuzz_parsers PRIVATE fuzz_parsers_code)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
endif()

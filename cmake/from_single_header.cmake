# For RECFN_TEST_SINGLE_HEADER: both libraries become one file that compiles recfn.hpp, and each of
# the separate C++ headers leads there.
if(RECFN_LIBRARY_TYPE STREQUAL "SHARED")
  message(FATAL_ERROR "RECFN_TEST_SINGLE_HEADER needs BUILD_SHARED_LIBS=OFF")
endif()
recfn_need_json()
set(folder ${PROJECT_BINARY_DIR}/single_header)

file(CONFIGURE OUTPUT ${folder}/recfn.cpp CONTENT [[
#define RECFN_IMPLEMENTATION
#define RECFN_WITH_ZLIB
#define RECFN_WITH_RAPIDJSON
#define RECFN_WITH_NLOHMANN_JSON
#include "recfn.hpp"
]])
file(CONFIGURE OUTPUT ${folder}/empty.cpp CONTENT "")
set_property(TARGET recfn PROPERTY SOURCES ${folder}/recfn.cpp)
set_property(TARGET recfn_timer PROPERTY SOURCES ${folder}/empty.cpp)
target_link_libraries(recfn PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_link_libraries(recfn_timer PUBLIC recfn)
add_dependencies(recfn recfn_single_header)

file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*.hpp)
list(FILTER headers EXCLUDE REGEX "/integrations/")
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${folder}/include/${header} CONTENT "#include \"${folder}/recfn.hpp\"\n")
endforeach()
include_directories(BEFORE ${folder}/include)
# Every target from here on waits for the header.
add_library(recfn_after_single_header INTERFACE)
add_dependencies(recfn_after_single_header recfn_single_header)
link_libraries(recfn_after_single_header)

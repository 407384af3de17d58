# Outside programs, built against recfn in each way that users can. See consume.sh.
if(RECFN_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT RECFN_INSTALL)
  return()
endif()

string(TOLOWER ${RECFN_LIBRARY_TYPE} build_linkage)
set(environment
  CMAKE=${CMAKE_COMMAND}
  CXX=${CMAKE_CXX_COMPILER}
  "CXXFLAGS=${CMAKE_CXX_FLAGS}"
  WORK=${CMAKE_CURRENT_BINARY_DIR}/work
  BUILD=${PROJECT_BINARY_DIR}
  WITH_COMMAND=$<BOOL:${RECFN_BUILD_COMMAND}>
  BUILD_LINKAGE=${build_linkage})
find_program(RECFN_CCACHE ccache)
if(RECFN_CCACHE)
  list(APPEND environment CMAKE_CXX_COMPILER_LAUNCHER=${RECFN_CCACHE})
endif()

# recfn_add_packaging_test(<way>[.<linkage>] <property> <value>...)
function(recfn_add_packaging_test name)
  string(REPLACE "." ";" arguments ${name})
  recfn_add_script_test(packaging.${name} consume.sh ${arguments})
  set_tests_properties(packaging.${name} PROPERTIES ENVIRONMENT "${environment}" ${ARGN})
endfunction()

set(in_the_shared_folder FIXTURES_REQUIRED embedding RESOURCE_LOCK embedding)
recfn_add_packaging_test(fetch_content.shared FIXTURES_SETUP embedding PROCESSORS 2)
recfn_add_packaging_test(add_subdirectory.static ${in_the_shared_folder})
foreach(linkage shared static)
  recfn_add_packaging_test(install.${linkage} ${in_the_shared_folder}
    FIXTURES_SETUP installed_${linkage})
  recfn_add_packaging_test(find_package.${linkage} FIXTURES_REQUIRED installed_${linkage})
  recfn_add_packaging_test(pkg_config.${linkage} FIXTURES_REQUIRED installed_${linkage})
endforeach()

recfn_add_script_test(packaging.single_header single_header.sh
  ${PROJECT_BINARY_DIR}/single_header/recfn.hpp)
set_tests_properties(packaging.single_header PROPERTIES ENVIRONMENT "${environment}")

# The example service under a real Prometheus. The tests skip if it could not be built.
if(RECFN_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT RECFN_BUILD_EXAMPLES)
  return()
endif()

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "recfn: no Python 3.10 or later, so the example service's tests are left out")
  return()
endif()

foreach(subject prometheus slow_request)
  add_test(NAME service.${subject}
    COMMAND Python3::Interpreter -B -m unittest -v test_${subject}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(service.${subject} PROPERTIES
    ENVIRONMENT RECFN_SHOP=${PROJECT_BINARY_DIR}/examples/service/shop
    LABELS service
    SKIP_REGULAR_EXPRESSION "\nOK \\(skipped="
    TIMEOUT 300)
endforeach()

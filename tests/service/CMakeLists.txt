# The example service under a real Prometheus. The tests skip if it could not be built.
if(RECFN_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT RECFN_BUILD_EXAMPLES)
  return()
endif()

include(../readers/python_tests.cmake)
foreach(subject prometheus slow_request)
  recfn_add_unittest(service.${subject} RECFN_SHOP=${PROJECT_BINARY_DIR}/examples/service/shop)
endforeach()
if(RECFN_BUILD_COMMAND AND RECFN_SYSTEM STREQUAL "linux")
  recfn_add_unittest(service.attaches RECFN_SHOP=${PROJECT_BINARY_DIR}/examples/service/shop
    RECFN_COMMAND=$<TARGET_FILE:recfn_command> PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
endif()

recfn_add_example(profile_demo SOURCES profile_demo.cpp LIBRARIES recfn::recfn
  ARGS ${CMAKE_CURRENT_BINARY_DIR}/output PRINTS "tokenize.*trace.json.*report.html")

# It also dumps on signals.
if(WIN32)
  return()
endif()
recfn_add_example(flight_recorder_demo SOURCES flight_recorder_demo.cpp LIBRARIES recfn::recfn
  ARGS ${CMAKE_CURRENT_BINARY_DIR}/output PRINTS "scope: request.*flight-1.json")

# Debian's Boost.Context does not tell sanitizers of its switches.
if(NOT RECFN_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  find_package(Boost 1.69 CONFIG QUIET COMPONENTS context)
endif()
if(NOT TARGET Boost::context)
  message(STATUS "Boost.Context was not found, or cannot be used: the fibers example is left out")
  return()
endif()
recfn_add_example(fibers SOURCES fibers.cpp LIBRARIES recfn::recfn Boost::context
  PRINTS "\nrequest +3 [^\n]*\n  query +3 [^\n]*\nscheduler +1 ")

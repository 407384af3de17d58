if(WIN32)
  return()
endif()
recfn_add_example(slow_request SOURCES slow_request.cpp LIBRARIES recfn::recfn
  PRINTS "checksum is mostly on the CPU.*read_stock is mostly blocked")

recfn_add_program(sorter SOURCES sorter.cpp LIBRARIES recfn::recfn)

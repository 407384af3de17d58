recfn_add_program(stress SOURCES stress.cpp LIBRARIES recfn::recfn)
recfn_add_run_test(stress stress ARGS 1 4 PRINTS "4 rounds agree")

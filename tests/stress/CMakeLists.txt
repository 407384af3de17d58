recfn_add_program(stress SOURCES stress.cpp LIBRARIES recfn::recfn)
recfn_add_run_test(stress stress ARGS 1 40 PRINTS "40 rounds agree")

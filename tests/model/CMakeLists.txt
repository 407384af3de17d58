recfn_add_gtest(model_test SOURCES histogram_test.cpp summarize_test.cpp LIBRARIES recfn::recfn)

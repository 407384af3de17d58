target_sources(recfn PRIVATE histogram.cpp input_text.cpp summarize.cpp summary.cpp)

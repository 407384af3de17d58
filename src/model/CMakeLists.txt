target_sources(recfn PRIVATE histogram.cpp input_text.cpp names.cpp summarize.cpp summary.cpp)
target_sources(recfn PRIVATE diff.cpp merge_summaries.cpp)

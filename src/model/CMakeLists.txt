target_sources(recfn PRIVATE histogram.cpp input_text.cpp names.cpp summarize.cpp summary.cpp)
target_sources(recfn PRIVATE diff.cpp measures.cpp merge_summaries.cpp)

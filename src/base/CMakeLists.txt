set(sources allocation_counts.cpp atomic_file.cpp text.cpp write_all.cpp)
target_sources(recfn PRIVATE ${sources} path_pattern.cpp site_name.cpp)
target_sources(recfn_timer PRIVATE ${sources})
target_compile_definitions(recfn_timer PRIVATE RECFN_BASE_COPY=in_timer)

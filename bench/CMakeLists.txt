set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
recfn_find_dnnl()

recfn_add_parts(support guard timer model profiler statistics export python)

recfn_add_parts(guards timer profiler statistics service python)

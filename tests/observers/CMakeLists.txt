recfn_add_parts(statistics)

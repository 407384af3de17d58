recfn_add_parts(dumps)

// Linked into a host that refuses the RECFN variable.
#include <recfn/environment.hpp>

RECFN_IGNORE_ENVIRONMENT();

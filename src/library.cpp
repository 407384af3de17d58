#include <recfn/detail/config.hpp>

// What the binding of the metrics writer shares with that of Summary.
#pragma once

#include "python/bindings.hpp"

#include <recfn/export.hpp>

RECFN_NAMESPACE_BEGIN
namespace python {

PrometheusOptions to_prometheus_options(const Options& options);

}  // namespace python
RECFN_NAMESPACE_END

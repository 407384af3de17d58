// The fields that the options of Statistics, Profiler and FlightRecorder have in common.
#pragma once

#include <recfn/observer.hpp>

#include <utility>

RECFN_NAMESPACE_BEGIN
namespace detail {

/// Throws std::invalid_argument for a bad rate.
template <class Options>
Observer with_common_options(Observer observer, const Options& options) {
  observer.categories(options.categories).names(options.names);
  observer.exclude_categories(options.exclude_categories).exclude(options.exclude);
  observer.sampling(options.sampling).sampling_roots(options.sampling_roots);
  observer.needs_torch_ops(options.torch_ops);
  // Real time would mean nothing beside that of a clock of the user's.
  observer.needs_overhead(options.clock == nullptr);
  return observer;
}

}  // namespace detail
RECFN_NAMESPACE_END

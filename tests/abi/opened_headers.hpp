// The public headers with every field made public, since g++ does not bind private ones even under
// -fno-access-control. The standard's headers come first, because some do not survive that.
#pragma once

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#pragma GCC diagnostic ignored "-Winvalid-offsetof"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wkeyword-macro"
#endif

#define private public
#define protected public
#include <recfn/diff_export.hpp>
#include <recfn/flight_recorder.hpp>
#include <recfn/load.hpp>
#include <recfn/metrics_writer.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/timer.hpp>
#include <recfn/torch_ops.hpp>
#include <recfn/uncounted_allocations.hpp>
#undef private
#undef protected

// Observers: what runs when a guard starts and ends. docs/observers.md is the manual.
#pragma once

#include <recfn/call.hpp>
#include <recfn/context.hpp>
#include <recfn/detail/adapter.hpp>
#include <recfn/detail/config.hpp>
#include <recfn/errors.hpp>
#include <recfn/limits.hpp>
#include <recfn/record_function.hpp>
#include <recfn/thread.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

RECFN_NAMESPACE_BEGIN

namespace detail {

struct ObserverSlot;
class Registry;

enum Wants : std::uint32_t {
  wants_scopes = 1U << static_cast<int>(Kind::scope),
  wants_async = 1U << static_cast<int>(Kind::async),
  wants_instants = 1U << static_cast<int>(Kind::instant),
  wants_counters = 1U << static_cast<int>(Kind::counter),
  wants_input_values = 1U << 4,
  wants_output_values = 1U << 5,
  wants_ids = 1U << 6,
  wants_site_rates = 1U << 7,
  wants_overhead = 1U << 8,
  wants_torch_ops = 1U << 12,
};

struct ObserverSpec {
  std::shared_ptr<void> closure{};
  Callback start = nullptr;
  Callback end = nullptr;
  std::function<void(const ThreadEvent&)> on_thread_event{};
  std::vector<std::string> categories{};
  std::vector<std::string> names{};
  std::vector<std::string> excluded_categories{};
  std::vector<std::string> excluded_names{};
  double call_rate = 1;
  double root_rate = 1;
  double site_rate = 1;
  std::uint32_t wants = wants_scopes | wants_async;
};

}  // namespace detail

/// Says that an observer's callbacks never change errno, or the last error on Windows, so that it
/// need not be saved around them.
struct ErrnoUntouched {};

/// A pair of callbacks, and which calls they are for. Copies share the callbacks.
///
/// Start takes (const Call&) and may return anything. End takes (const Call&) and then, by value or
/// by any reference, what start returned. Either may be nullptr. They run on the guard's thread, so
/// on several threads at once.
class Observer {
  using Patterns = std::initializer_list<std::string_view>;

 public:
  template <class Start, class End = std::nullptr_t,
            std::enable_if_t<!std::is_same_v<Start, Observer>, int> = 0>
  explicit Observer(Start start, End end = nullptr) {
    adapt<true>(detail::to_callback(std::move(start)), detail::to_callback(std::move(end)));
  }

  template <class Start, class End>
  Observer(Start start, End end, ErrnoUntouched) {
    adapt<false>(detail::to_callback(std::move(start)), detail::to_callback(std::move(end)));
  }

  /// Takes each call with this probability. The three forms of sampling multiply. Each throws
  /// std::invalid_argument for a rate outside [0, 1].
  RECFN_API Observer& sampling(double rate);
  /// Takes each outermost scope with this probability, and with it all that runs under it or
  /// carries its context.
  RECFN_API Observer& sampling_roots(double rate);
  /// Gives each site a rate of its own, at first this one, which set_site_rate changes. A site that
  /// all observers filter out or give a rate of 0 is muted, and costs what an idle guard does.
  RECFN_API Observer& sampling_sites(double initial_rate = 1);

  Observer& needs_inputs(bool yes = true) noexcept { return want(detail::wants_input_values, yes); }
  Observer& needs_outputs(bool yes = true) noexcept {
    return want(detail::wants_output_values, yes);
  }
  Observer& needs_ids(bool yes = true) noexcept { return want(detail::wants_ids, yes); }
  /// An instant or a counter gets its start and its end at once.
  Observer& needs_instants(bool yes = true) noexcept { return want(detail::wants_instants, yes); }
  Observer& needs_counters(bool yes = true) noexcept { return want(detail::wants_counters, yes); }
  /// Also takes PyTorch's operators, in a program that uses <recfn/integrations/aten.hpp>.
  Observer& needs_torch_ops(bool yes = true) noexcept { return want(detail::wants_torch_ops, yes); }
  /// Has one call in some hundreds timed while this observer is enabled, for observing_time().
  RECFN_API Observer& needs_overhead(bool yes = true) noexcept;

  /// Takes only calls that match one of the patterns; no pattern means all. In a pattern, `*` is
  /// any run of bytes, `?` is any one byte, and a backslash makes the next byte literal.
  Observer& categories(std::string_view pattern) { return categories({pattern}); }
  Observer& categories(Patterns patterns) { return categories(copy_of(patterns)); }
  Observer& categories(std::vector<std::string> patterns) noexcept {
    spec_.categories = std::move(patterns);
    return *this;
  }
  Observer& names(std::string_view pattern) { return names({pattern}); }
  Observer& names(Patterns patterns) { return names(copy_of(patterns)); }
  Observer& names(std::vector<std::string> patterns) noexcept {
    spec_.names = std::move(patterns);
    return *this;
  }

  /// Leaves out calls whose name, or category, matches one of the patterns, whatever the two above
  /// say. The scopes inside such a call are still taken.
  Observer& exclude(std::string_view pattern) { return exclude({pattern}); }
  Observer& exclude(Patterns patterns) { return exclude(copy_of(patterns)); }
  Observer& exclude(std::vector<std::string> patterns) noexcept {
    spec_.excluded_names = std::move(patterns);
    return *this;
  }
  Observer& exclude_categories(std::string_view pattern) { return exclude_categories({pattern}); }
  Observer& exclude_categories(Patterns patterns) { return exclude_categories(copy_of(patterns)); }
  Observer& exclude_categories(std::vector<std::string> patterns) noexcept {
    spec_.excluded_categories = std::move(patterns);
    return *this;
  }

  /// A third callback, under the same promises as the others. Filters and sampling do not apply to
  /// it, except that contexts of a skipped tree are skipped too.
  Observer& on_thread_event(std::function<void(const ThreadEvent&)> callback) noexcept {
    spec_.on_thread_event = std::move(callback);
    return *this;
  }

 private:
  friend class detail::Registry;

  template <bool KeepErrno, class Start, class End>
  void adapt(Start start, End end) {
    using Adapter = detail::Adapter<Start, End, KeepErrno>;
    spec_.closure = std::shared_ptr<void>(new Adapter{std::move(start), std::move(end)});
    spec_.start = &Adapter::start;
    spec_.end = &Adapter::end;
  }

  static std::vector<std::string> copy_of(Patterns patterns) {
    return std::vector<std::string>(patterns.begin(), patterns.end());
  }

  Observer& want(std::uint32_t flag, bool yes) noexcept {
    spec_.wants = yes ? spec_.wants | flag : spec_.wants & ~flag;
    return *this;
  }

  detail::ObserverSpec spec_;
};

/// Keeps an observer registered. Any number of threads may call one handle at once, as long as none
/// moves, releases or destroys it. On an empty or removed handle, every function does nothing.
class [[nodiscard]] ObserverHandle {
 public:
  constexpr ObserverHandle() noexcept = default;
  ObserverHandle(ObserverHandle&& other) noexcept
      : slot_(std::exchange(other.slot_, nullptr)), registered_epoch_(other.registered_epoch_) {}
  /// Removes the observer that this handle held.
  RECFN_API ObserverHandle& operator=(ObserverHandle&& other) noexcept;
  ~ObserverHandle() { remove(); }

  /// Whether the observer is registered, enabled or not.
  RECFN_API explicit operator bool() const noexcept;

  /// Stops new starts. Scopes that are open still get their ends.
  RECFN_API void disable() noexcept;
  RECFN_API void enable() noexcept;

  /// Disables, waits for the ends of open scopes, and says whether they all came in time. Inside a
  /// callback it does not wait, and returns false.
  template <class Rep, class Period>
  bool drain(std::chrono::duration<Rep, Period> timeout) noexcept {
    return drain_for(std::chrono::duration<double>(timeout).count());
  }

  /// When this returns true, no callback is running or will run, and the closures are destroyed. It
  /// waits for callbacks in flight, so hold no lock that they take. Open scopes lose their ends.
  /// Inside any callback it only stops new callbacks and returns false; the closures then go with a
  /// later remove() of any observer.
  RECFN_API bool remove() noexcept;

  /// Keeps the observer until the process ends, and empties the handle.
  void release() noexcept { slot_ = nullptr; }

  /// Sets one site's rate for an observer with sampling_sites, on all threads; the filters still
  /// apply. Throws std::invalid_argument for another observer, a bad rate or an unknown site.
  RECFN_API void set_site_rate(std::uint32_t site_id, double rate);

  /// Lets PyTorch skip all but this share of the operator calls that the observer would take,
  /// unless another wants them. Weights make up for it. Throws std::invalid_argument for a bad
  /// rate.
  RECFN_API void set_torch_op_rate(double rate);

 private:
  friend class detail::Registry;
  ObserverHandle(detail::ObserverSlot* slot, std::uint64_t registered_epoch) noexcept
      : slot_(slot), registered_epoch_(registered_epoch) {}
  RECFN_API bool drain_for(double seconds) noexcept;

  detail::ObserverSlot* slot_ = nullptr;
  std::uint64_t registered_epoch_ = 0;
};

/// Observes every thread. Throws std::system_error at limits::global_observers, or without memory.
RECFN_API ObserverHandle add_global_observer(Observer observer);
RECFN_API ObserverHandle add_global_observer(Observer observer, std::error_code& error) noexcept;

/// Observes the calling thread, and work that carries its context. Throws std::system_error at
/// limits::thread_observers, or without memory.
RECFN_API ObserverHandle add_thread_observer(Observer observer);
RECFN_API ObserverHandle add_thread_observer(Observer observer, std::error_code& error) noexcept;

/// Turns all guards of the process off or on. Scopes that are open still get their ends.
RECFN_API void set_enabled(bool enabled) noexcept;

/// Whether guards are on and any observer, of any thread, is enabled.
RECFN_API bool is_active() noexcept;

/// The time that observing has taken on all threads since the process began: that of the library
/// and of all observers' callbacks. It is an estimate, and grows only while some observer of the
/// thread needs_overhead().
RECFN_API std::chrono::nanoseconds observing_time() noexcept;

/// Makes the calling thread's draws repeatable, for as long as the same changes to the registry
/// fall between the same calls. A forked child draws afresh.
RECFN_API void seed_sampling(std::uint64_t seed) noexcept;

RECFN_NAMESPACE_END

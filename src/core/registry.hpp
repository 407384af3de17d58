// Which observers exist. Changes lock among themselves, and each ends by raising the global epoch;
// guards only ever read. The lock is never held while waiting for a callback or running user code.
#pragma once

#include <recfn/observer.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <system_error>

#include "base/bits.hpp"
#include "core/observer_slot.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

class Registry {
 public:
  enum class Reach : std::uint8_t { global, thread };

  static ObserverHandle add(Observer& observer, Reach reach, std::error_code& error) noexcept;
  static void set_observer_enabled(const ObserverRef& observer, bool enabled) noexcept;
  static bool drain(const ObserverRef& observer, double seconds) noexcept;
  static bool remove(const ObserverRef& observer) noexcept;
  static void set_site_rate(const ObserverRef& observer, std::uint32_t site_id, double rate);
  static void set_torch_op_rate(const ObserverRef& observer, double rate) noexcept;
  static void set_enabled(bool enabled) noexcept;

  /// Takes no lock. After reading an epoch, this visits at least the global observers of that epoch
  /// that are not yet removed.
  template <class Visit>
  static void for_each_global(Visit visit) noexcept {
    for (std::uint32_t bits = occupied_.load(); bits != 0; bits &= bits - 1) {
      if (ObserverSlot* slot = globals_[base::lowest_bit(bits)].load()) visit(*slot);
    }
  }
  static bool has_globals() noexcept { return occupied_.load() != 0; }

  /// Takes no lock. Each slot there has ever been follows this one, whatever is in it now.
  static ObserverSlot* newest_slot() noexcept { return newest_slot_.load(); }

  static void after_fork_in_child();

 private:
  static std::error_code insert(ObserverSpec& spec, Reach reach, ObserverRef& added) noexcept;
  static ObserverSlot* next_free_slot(std::unique_ptr<ObserverSlot>& spare) noexcept;
  static void stop(ObserverSlot& slot) noexcept;

  static_assert(limits::global_observers == 32);
  static std::atomic<ObserverSlot*> globals_[limits::global_observers];
  /// One bit for each entry of globals_ that is in use.
  static std::atomic<std::uint32_t> occupied_;
  static std::atomic<ObserverSlot*> newest_slot_;
};

}  // namespace detail
RECFN_NAMESPACE_END

#include "core/torch_ops.hpp"

#include <recfn/torch_ops.hpp>

#include <algorithm>
#include <atomic>

#include "base/errno_keeper.hpp"
#include "base/share.hpp"
#include "core/epoch.hpp"
#include "core/registry.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

std::atomic<void (*)() noexcept> torch_op_source{nullptr};
std::atomic<bool> torch_op_source_was_set{false};

}  // namespace

void notify_torch_op_source() noexcept {
  const auto on_change = torch_op_source.load();
  if (on_change == nullptr) return;
  const base::ErrnoKeeper keeper;
  // The host's allocator may hold guards, whose observers may come here again.
  const EnabledGuard unobserved(false);
  on_change();
}

}  // namespace detail

// A slot may be reused while it is read, but the source is then notified again.
TorchOpDemand torch_op_demand() noexcept {
  using namespace detail;
  TorchOpDemand demand;
  if (published_epoch() == 0) return demand;
  for (const ObserverSlot* slot = Registry::newest_slot(); slot != nullptr; slot = slot->next) {
    if (slot->starts_since.load() == never) continue;
    const std::uint32_t flags = slot->flags.load();
    const double rate = slot->call_rate.load() * slot->torch_op_rate.load();
    if ((flags & wants_torch_ops) == 0 || rate == 0) continue;
    demand.rate = std::max(demand.rate, rate);
    demand.inputs = demand.inputs || (flags & wants_input_values) != 0;
  }
  return demand;
}

bool set_torch_op_source(void (*on_change)() noexcept) noexcept {
  if (on_change == nullptr) return detail::torch_op_source.store(nullptr), true;
  decltype(on_change) none = nullptr;
  if (!detail::torch_op_source.compare_exchange_strong(none, on_change)) return none == on_change;
  detail::torch_op_source_was_set.store(true);
  return true;
}

bool has_had_torch_op_source() noexcept { return detail::torch_op_source_was_set.load(); }

void ObserverHandle::set_torch_op_rate(double rate) {
  base::check_share("a sampling rate for PyTorch's operators", rate);
  if (slot_ != nullptr) detail::Registry::set_torch_op_rate({slot_, registered_epoch_}, rate);
}

RECFN_NAMESPACE_END

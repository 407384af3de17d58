#include "runtime/attach/requests.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <string_view>
#include <utility>

#include "base/errno_keeper.hpp"
#include "core/thread_state.hpp"
#include "observers/timeline/chunks.hpp"
#include "platform/background_thread.hpp"
#include "platform/clock.hpp"
#include "platform/host_allocator.hpp"
#include "platform/linux/debuggers.hpp"
#include "platform/linux/raw_stack.hpp"
#include "platform/process.hpp"
#include "runtime/attach/tool_session.hpp"

extern "C" {
__attribute__((used, visibility("hidden"))) recfn::runtime::Mailbox recfn_attach_mailbox{};
}
RECFN_PUBLISH_ADDRESS_OF(recfn_attach_mailbox);

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

using platform::BackgroundThread;

Mailbox& own_mailbox = recfn_attach_mailbox;
BackgroundThread* attach_thread = nullptr;
// Only that thread uses it.
ToolSession* tool_session = nullptr;
// Not that of a child made without the fork hook, which may share this very memory.
std::atomic<std::uint32_t> attachable_process{0};

// Where most guards are in unsafe places, a safe one is found only by looking at many in a row. So
// the marks stay for a while, and a place that was unsafe is passed over quickly until they go.
class UnsafePlaces {
 public:
  /// A site, and how deep in the stack it ran. Both are only ever compared.
  using Place = std::pair<const void*, const void*>;

  bool has(const Place& place) const noexcept {
    return std::find(places_, places_ + count_, place) != places_ + count_;
  }
  void add(const Place& place) noexcept { places_[count_++] = place; }
  /// False when it is time to give up.
  bool pass_guard() noexcept { return ++guards_ < 20'000 && count_ < std::size(places_); }
  void clear() noexcept { count_ = guards_ = 0; }

 private:
  Place places_[16] = {};
  std::size_t count_ = 0;
  std::size_t guards_ = 0;
};

// Whoever sets it may use the next two, and the spare stack.
std::atomic<bool> a_guard_is_deciding{false};
UnsafePlaces unsafe_places;
bool thread_has_started = false;

bool is_new_request() noexcept {
  const std::uint64_t token = own_mailbox.token.load();
  return !own_mailbox.refuses && !own_mailbox.is_exiting.load() && token != 0 &&
         token != own_mailbox.answered_token.load();
}

void let_tool_finish() {
  if (platform::process_id() != attachable_process.load()) return;
  own_mailbox.is_exiting.store(true);
  const std::chrono::nanoseconds deadline = platform::monotonic_time() + attach_patience;
  while (own_mailbox.is_serving.load() && platform::monotonic_time() < deadline) {
    attach_thread->wake();
    platform::sleep_for(std::chrono::milliseconds(1));
  }
}

std::chrono::nanoseconds serve_tool() noexcept {
  const EnabledGuard unobserved(false);
  detail::thread_words().serves_attached_tool = true;
  if (tool_session == nullptr && is_new_request()) {
    tool_session = new (std::nothrow) ToolSession(own_mailbox);
    // Registered this late, it runs before the host's static objects, its allocator among them, are
    // destroyed.
    static bool is_registered = false;
    if (!std::exchange(is_registered, true)) std::atexit(&let_tool_finish);
  }
  if (tool_session != nullptr) {
    if (const auto delay = tool_session->poll()) return *delay;
    delete std::exchange(tool_session, nullptr);
    timeline::free_spare_chunks();
  }
  detail::clear_epoch_marks();
  own_mailbox.is_serving.store(false);
  return BackgroundThread::finished;
}

// For the allocators that the call stack does not give away.
bool is_named_like_allocator(const recfn_site& site, const char* function) noexcept {
  const auto or_empty = [](const char* text) { return text != nullptr ? text : ""; };
  const std::string_view file = or_empty(site.file);
  const std::string_view texts[] = {{site.name, site.name_size},
                                    {site.category, site.category_size},
                                    or_empty(function),
                                    file.substr(file.rfind('/') + 1)};
  for (const std::string_view text : texts) {
    for (const char* word : {"alloc", "Alloc", "free", "Free", "heap", "Heap"}) {
      if (text.find(word) != std::string_view::npos) return true;
    }
  }
  return false;
}

// Starting a thread allocates, and takes more stack than a fiber may have.
Hindrance start_thread_if_safe(const recfn_site& site, const char* function) noexcept {
  if (detail::thread_words().disabled || detail::inside_callback())
    return Hindrance::thread_is_unobserved;
  const UnsafePlaces::Place place(&site, __builtin_frame_address(0));
  if (unsafe_places.has(place) ||
      (platform::allocator_may_have_guards() && is_named_like_allocator(site, function))) {
    return Hindrance::unsafe_place;
  }
  const EnabledGuard unobserved(false);
  if (platform::process_id() != attachable_process.load() || platform::caller_may_hold_heap()) {
    unsafe_places.add(place);
    return Hindrance::unsafe_place;
  }
  const auto start = [] { thread_has_started = !attach_thread->start(); };
  platform::is_on_threads_own_stack() ? start() : platform::call_on_spare_stack(start);
  return thread_has_started ? Hindrance::none : Hindrance::no_thread;
}

void answer_mark(const recfn_site& site, const char* function) noexcept {
  if (a_guard_is_deciding.exchange(true)) return;
  const base::ErrnoKeeper keeper;
  const Hindrance hindrance = is_new_request() && attach_thread->is_idle()
                                  ? start_thread_if_safe(site, function)
                                  : Hindrance::none;
  own_mailbox.hindrance.store(hindrance);
  if (hindrance == Hindrance::none || hindrance == Hindrance::no_thread ||
      !unsafe_places.pass_guard()) {
    unsafe_places.clear();
    detail::clear_epoch_marks();
  }
  a_guard_is_deciding.store(false);
}

// The registry has stopped the session's observers. It may be half made, so it is never freed.
void forget_tool_in_child() {
  static ToolSession* volatile for_leak_checkers = nullptr;
  if (tool_session != nullptr) for_leak_checkers = std::exchange(tool_session, nullptr);
  static_cast<void>(for_leak_checkers);
  attachable_process.store(platform::process_id());
  a_guard_is_deciding.store(false);
  own_mailbox.token.store(0);
  own_mailbox.is_serving.store(false);
  own_mailbox.is_exiting.store(false);
  detail::clear_epoch_marks();
}

}  // namespace

void allow_attaching() noexcept { platform::allow_debuggers_of_same_user(); }

void await_attach_requests() noexcept {
  alignas(BackgroundThread) static char room[sizeof(BackgroundThread)];
  attach_thread = new (room)
      BackgroundThread("recfn-attach", &serve_tool, {}, BackgroundThread::InChild::waits_for_start);
  attachable_process.store(platform::process_id());
  platform::listen_to_forks_for_good<forget_tool_in_child>();
  detail::on_marked_epoch.store(&answer_mark);
  own_mailbox.version = Mailbox::this_version;
  own_mailbox.refuses = platform::host_ignores_environment();
  own_mailbox.has_own_allocator = platform::has_programs_own_allocator();
  own_mailbox.epoch_addresses[0] = reinterpret_cast<std::uintptr_t>(&detail::latest_epoch);
  own_mailbox.epoch_addresses[1] = reinterpret_cast<std::uintptr_t>(&recfn_guards.epoch);
  own_mailbox.epoch_mark = detail::epoch_mark;
  own_mailbox.address.store(reinterpret_cast<std::uintptr_t>(&own_mailbox));
}

}  // namespace runtime
RECFN_NAMESPACE_END

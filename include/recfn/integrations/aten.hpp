// PyTorch's operators as scopes, through its RecordFunction callbacks. This header needs libtorch,
// and is compiled into your program. docs/pytorch.md is the manual.
#pragma once

#include <ATen/record_function.h>
#include <pthread.h>

#include <recfn/errors.hpp>
#include <recfn/limits.hpp>
#include <recfn/runtime_site.hpp>
#include <recfn/torch_ops.hpp>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_set>
#include <utility>

RECFN_NAMESPACE_BEGIN

#ifdef RECFN_DISABLE

inline namespace disabled {
inline void connect_torch_ops() noexcept {}
}  // namespace disabled

#else

// PyTorch's threads may still run operators at exit, so nothing in here is ever destroyed.
namespace aten_detail {

/// A site for each name. It takes no lock, so a fork cannot leave one held.
class OperatorSites {
 public:
  /// Null once the table is full, which takes a program that makes up names as it runs.
  const RuntimeSite* find_or_add(std::string_view name) {
    std::atomic<Entry*>& bucket = buckets_[std::hash<std::string_view>()(name) % bucket_count];
    // Pairs with the exchange below.
    Entry* first = bucket.load(std::memory_order_acquire);
    for (const Entry* entry = first; entry != nullptr; entry = entry->next) {
      if (entry->site.name() == name) return &entry->site;
    }
    if (size_.load() >= most_sites) return nullptr;
    ++size_;
    // Threads that add one name at once make an entry each, and recfn gives those the same id.
    auto* added = new Entry{first, RuntimeSite(name, "torch")};
    while (!bucket.compare_exchange_weak(added->next, added)) {
    }
    return &added->site;
  }

 private:
  struct Entry {
    Entry* next;
    RuntimeSite site;
  };

  static constexpr std::size_t bucket_count = 2048;
  static constexpr std::size_t most_sites = 8192;

  std::atomic<Entry*> buckets_[bucket_count] = {};
  std::atomic<std::size_t> size_{0};
};

inline OperatorSites operator_sites;
inline const RuntimeSite* site_for_other_names = nullptr;  // Set before any callback is added.

#ifdef NDEBUG
inline c10::ArrayRef<const c10::IValue> inputs_of(const at::RecordFunction& call) {
  return call.inputs();
}
#else
// Here inputs() asserts on a flag that only a debug build of libtorch sets, and throws with any
// other. An explicit instantiation may name the private member that it would return.
c10::ArrayRef<const c10::IValue> inputs_of(const at::RecordFunction& call);
template <auto Member>
struct InputsReader {
  friend c10::ArrayRef<const c10::IValue> inputs_of(const at::RecordFunction& call) {
    return call.*Member;
  }
};
template struct InputsReader<&at::RecordFunction::inputs_>;
#endif

/// The shapes of a call's tensors. A key is the argument's position, or "0.1" within a list.
class Shapes {
 public:
  Arguments of(const at::RecordFunction& call) {
    // TorchScript passes its whole stack, with the arguments on top.
    const c10::ArrayRef<const c10::IValue> stack = inputs_of(call);
    const std::size_t count = std::min(stack.size(), call.num_inputs());
    for (std::size_t position = 0; position < count; ++position) {
      const c10::IValue& value = stack[stack.size() - count + position];
      if (value.isTensor()) {
        add(value, position, not_in_list);
      } else if (value.isList()) {
        const c10::ArrayRef<c10::IValue> items = value.toListRef();
        for (std::size_t item = 0; item < std::min(items.size(), limits::inputs); ++item) {
          if (items[item].isTensor()) add(items[item], position, item);
        }
      }
    }
    return {&room_.shapes[0], size_};
  }

 private:
  static constexpr std::size_t not_in_list = SIZE_MAX;
  static constexpr std::size_t digits = 20;

  void add(const c10::IValue& value, std::size_t position, std::size_t item) {
    const at::Tensor& tensor = value.toTensor();
    // These have no plain sizes, and throw if they are asked.
    if (size_ == limits::inputs || !tensor.defined() || tensor.is_nested() ||
        tensor.unsafeGetTensorImpl()->has_symbolic_sizes_strides()) {
      return;
    }
    char* const key = keys_[size_];
    char* end = std::to_chars(key, key + digits, position).ptr;
    if (item != not_in_list) {
      *end++ = '.';
      end = std::to_chars(end, end + digits, item).ptr;
    }
    const c10::IntArrayRef sizes = tensor.sizes();
    new (&room_.shapes[size_++])
        Argument{{key, static_cast<std::size_t>(end - key)}, IntList(sizes.data(), sizes.size())};
  }

  // Left unset, since most observers want no inputs.
  union Room {
    Room() noexcept {}
    Argument shapes[limits::inputs];
  } room_;
  char keys_[limits::inputs][2 * digits + 1];
  std::size_t size_ = 0;
};

struct OpenOperator final : at::ObserverContext {
  recfn_frame* frame = nullptr;
};

/// Without a `site` of its own, the call takes the one that all other names share.
inline std::unique_ptr<at::ObserverContext> begin_call(const at::RecordFunction& call,
                                                       std::string_view name,
                                                       const RuntimeSite* site, double offered) {
  auto open = std::make_unique<OpenOperator>();
  Shapes shapes;
  open->frame = (site != nullptr ? site : site_for_other_names)
                    ->begin_torch_op(
                        call.isAsync() ? Kind::async : Kind::scope, offered,
                        [&] { return shapes.of(call); }, name);
  return open;
}

inline void end_call(const at::RecordFunction&, at::ObserverContext* context) {
  const auto* open = static_cast<const OpenOperator*>(context);
  if (open != nullptr && open->frame != nullptr) recfn_end(open->frame);
}

/// Keeps PyTorch's callbacks in step with the demand. Despite its header's comments, PyTorch lets
/// any thread add and remove a global callback at any time, and a call that had its start gets its
/// end.
///
/// A callback's rate cannot be changed, so a new rate takes a new callback. Two sets take turns:
/// the new one is added, made current, and only then is the old one removed. So however long a
/// change takes, only a call that is starting at that very moment can be miscounted.
class Callbacks {
 public:
  static void connect() {
    static const bool once = [] {
      site_for_other_names = new RuntimeSite(RuntimeSite::DynamicName{}, "torch");
      // This makes PyTorch's list of callbacks, which is then destroyed after disconnect() has run.
      at::hasGlobalCallbacks();
      if (!set_torch_op_source(update)) return false;
      pthread_atfork(before_fork, after_fork, after_fork);
      std::atexit(disconnect);
      update();
      return true;
    }();
    static_cast<void>(once);
  }

 private:
  struct Handles {
    at::CallbackHandle operators;
    at::CallbackHandle user_scopes;
  };

  template <int Turn>
  static std::unique_ptr<at::ObserverContext> begin_operator(const at::RecordFunction& call) {
    // Pairs with the store in replace().
    if (turn_.load(std::memory_order_acquire) != Turn) return nullptr;
    const std::string_view name = call.name();
    return begin_call(call, name, operator_sites.find_or_add(name),
                      rates_[Turn].load(std::memory_order_relaxed));
  }

  // The names that are given to torch.profiler.record_function may hold a step's number. These
  // scopes are few, so PyTorch need not sample them.
  template <int Turn>
  static std::unique_ptr<at::ObserverContext> begin_user_scope(const at::RecordFunction& call) {
    return turn_.load() == Turn ? begin_call(call, call.name(), nullptr, 1) : nullptr;
  }

  template <int Turn>
  static void add(TorchOpDemand demand, Handles& added) {
    std::unordered_set<at::RecordScope> others;
    for (int scope = 0; scope < static_cast<int>(at::RecordScope::NUM_SCOPES); ++scope) {
      others.insert(static_cast<at::RecordScope>(scope));
    }
    others.erase(at::RecordScope::USER_SCOPE);
    rates_[Turn].store(demand.rate);
    added.operators =
        at::addGlobalCallback(at::RecordFunctionCallback(begin_operator<Turn>, end_call)
                                  .scopes(others)
                                  .needsInputs(demand.inputs)
                                  .samplingProb(demand.rate));
    added.user_scopes =
        at::addGlobalCallback(at::RecordFunctionCallback(begin_user_scope<Turn>, end_call)
                                  .scopes({at::RecordScope::USER_SCOPE})
                                  .needsInputs(demand.inputs));
  }

  static void remove(Handles& handles) {
    for (at::CallbackHandle* handle : {&handles.operators, &handles.user_scopes}) {
      if (*handle != 0) at::removeCallback(std::exchange(*handle, 0));
    }
  }

  static void replace(TorchOpDemand demand) {
    // PyTorch draws its skips as an int, which a lower rate could overflow.
    if (demand.rate > 0) demand.rate = std::max(demand.rate, 1e-6);
    if (demand.rate == applied_.rate && demand.inputs == applied_.inputs) return;
    const int old = turn_.load();
    remove(handles_[1 - old]);  // What a failed change may have left.
    if (demand.rate > 0) (old == 0 ? add<1> : add<0>)(demand, handles_[1 - old]);
    turn_.store(1 - old);
    applied_ = demand;
    remove(handles_[old]);
  }

  static void update() noexcept {
    if (is_forking_) return;
    try {
      const std::lock_guard<std::mutex> lock(lock_);
      replace(disconnected_.load() ? TorchOpDemand() : torch_op_demand());
    } catch (const std::exception&) {
      report_error("cannot change PyTorch's callbacks, for want of memory");
    }
  }

  // At exit, or when the module that holds this code is unloaded.
  static void disconnect() noexcept {
    set_torch_op_source(nullptr);
    disconnected_.store(true);
    update();
  }

  // A change holds PyTorch's own lock, which a child would find taken for good. And recfn's fork
  // handlers, which run between these two, may change the demand.
  static void before_fork() noexcept {
    lock_.lock();
    is_forking_ = true;
  }
  static void after_fork() noexcept {
    is_forking_ = false;
    lock_.unlock();
    update();
  }

  static inline std::atomic<int> turn_{0};
  static inline std::atomic<double> rates_[2] = {};
  static inline std::atomic<bool> disconnected_{false};
  static inline thread_local bool is_forking_ = false;
  static inline std::mutex lock_;  // Guards what follows.
  static inline TorchOpDemand applied_;
  static inline Handles handles_[2] = {};
};

}  // namespace aten_detail

/// From now on, observers that ask for `torch_ops` get PyTorch's operators as scopes, on all
/// threads. PyTorch has a callback only while one of them is running. Any thread may call this, and
/// any number of modules: the first call counts. Throws std::bad_alloc.
inline void connect_torch_ops() { aten_detail::Callbacks::connect(); }

#endif

RECFN_NAMESPACE_END

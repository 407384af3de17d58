// PyTorch's operators as scopes, through its RecordFunction callbacks. This header needs libtorch,
// and is compiled into your program. docs/pytorch.md is the manual.
#pragma once

#include <ATen/record_function.h>
#include <pthread.h>

#include <recfn/errors.hpp>
#include <recfn/limits.hpp>
#include <recfn/runtime_site.hpp>
#include <recfn/torch_ops.hpp>
#include <recfn/uncounted_allocations.hpp>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

RECFN_NAMESPACE_BEGIN

#ifdef RECFN_DISABLE

inline namespace disabled {
inline void connect_torch_ops() noexcept {}
}  // namespace disabled

#else

// PyTorch's threads may still run operators at exit, so nothing in here is ever destroyed.
namespace aten_detail {

/// A number of `Bits` bits that depends on all of an address.
template <int Bits>
std::size_t hash_address(const void* address) noexcept {
  return static_cast<std::size_t>(
      (std::uint64_t{reinterpret_cast<std::uintptr_t>(address)} * 0x9E3779B97F4A7C15) >>
      (64 - Bits));
}

/// A site for each name. It takes no lock, so a fork cannot leave one held.
class OperatorSites {
 public:
  /// Null once the table is full, which takes a program that makes up names as it runs.
  const RuntimeSite* find_or_add(const char* name) {
    // Most names stay at one address, which saves measuring and hashing them.
    std::atomic<const RuntimeSite*>& recent = by_address_[hash_address<address_bits>(name)];
    const RuntimeSite* site = recent.load(std::memory_order_acquire);  // Pairs with the store.
    if (site != nullptr && std::strcmp(site->name().data(), name) == 0) return site;
    site = find_or_add_by_text(name);
    recent.store(site, std::memory_order_release);
    return site;
  }

 private:
  struct Entry {
    Entry* next;
    RuntimeSite site;
  };

  const RuntimeSite* find_or_add_by_text(std::string_view name) {
    std::atomic<Entry*>& bucket = buckets_[std::hash<std::string_view>()(name) % bucket_count];
    // Pairs with the exchange below.
    Entry* first = bucket.load(std::memory_order_acquire);
    for (const Entry* entry = first; entry != nullptr; entry = entry->next) {
      if (entry->site.name() == name) return &entry->site;
    }
    if (size_.load() >= most_sites) return nullptr;
    ++size_;
    const UncountedAllocations not_counted;
    // Threads that add one name at once make an entry each, and recfn gives those the same id.
    auto* added = new Entry{first, RuntimeSite(name, "torch")};
    while (!bucket.compare_exchange_weak(added->next, added)) {
    }
    return &added->site;
  }

  static constexpr int address_bits = 12;
  static constexpr std::size_t bucket_count = 2048;
  static constexpr std::size_t most_sites = 8192;

  std::atomic<const RuntimeSite*> by_address_[1 << address_bits] = {};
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

/// What a start hands to its end. PyTorch deletes it, on any thread. It comes from a pool, which is
/// faster than the heap, and adds nothing to the allocations of the scope around it.
struct OpenOperator final : at::ObserverContext {
  recfn_frame* frame = nullptr;

  struct alignas(64) Slot {
    alignas(void*) unsigned char bytes[2 * sizeof(void*)];
    std::atomic<bool> taken;
  };
  static constexpr int pool_bits = 10;
  static inline Slot pool[1 << pool_bits];

  /// Calls that are open at once have different addresses, so they seldom want the same slot.
  static void* operator new(std::size_t size, const at::RecordFunction& call) {
    static_assert(sizeof(OpenOperator) <= sizeof(Slot::bytes));
    for (std::size_t step = 0; step < 4; ++step) {
      Slot& slot = pool[hash_address<pool_bits>(&call) ^ step];
      // Pairs with the store below.
      if (!slot.taken.exchange(true, std::memory_order_acquire)) return &slot;
    }
    return ::operator new(size);
  }

  static void operator delete(void* memory) noexcept {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(memory) - reinterpret_cast<std::uintptr_t>(pool);
    if (offset >= sizeof pool) return ::operator delete(memory);
    pool[offset / sizeof(Slot)].taken.store(false, std::memory_order_release);
  }
};

/// Without a `site` of its own, the call takes the one that all other names share.
inline std::unique_ptr<at::ObserverContext> begin_call(const at::RecordFunction& call,
                                                       const RuntimeSite* site, double offered) {
  std::unique_ptr<OpenOperator> open(new (call) OpenOperator);
  Shapes shapes;
  const auto get_shapes = [&] { return shapes.of(call); };
  const Kind kind = call.isAsync() ? Kind::async : Kind::scope;
  open->frame = site != nullptr
                    ? site->begin_torch_op(kind, offered, get_shapes)
                    : site_for_other_names->begin_torch_op(kind, offered, get_shapes, call.name());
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
    return begin_call(call, operator_sites.find_or_add(call.name()),
                      rates_[Turn].load(std::memory_order_relaxed));
  }

  // The names that are given to torch.profiler.record_function may hold a step's number. These
  // scopes are few, so PyTorch need not sample them.
  template <int Turn>
  static std::unique_ptr<at::ObserverContext> begin_user_scope(const at::RecordFunction& call) {
    return turn_.load() == Turn ? begin_call(call, nullptr, 1) : nullptr;
  }

  template <int Turn>
  static void add(TorchOpDemand demand, Handles& added) {
    // Each kind of scope costs time at every node of a backward pass, sampled or not. The other
    // kinds are those of PyTorch's mobile and static runtimes.
    using Scope = at::RecordScope;
    rates_[Turn].store(demand.rate);
    added.operators =
        at::addGlobalCallback(at::RecordFunctionCallback(begin_operator<Turn>, end_call)
                                  .scopes({Scope::FUNCTION, Scope::BACKWARD_FUNCTION})
                                  .needsInputs(demand.inputs)
                                  .samplingProb(demand.rate));
    added.user_scopes =
        at::addGlobalCallback(at::RecordFunctionCallback(begin_user_scope<Turn>, end_call)
                                  .scopes({Scope::USER_SCOPE, Scope::TORCHSCRIPT_FUNCTION})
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
      report_error("cannot change PyTorch's callbacks: out of memory");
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

#include "observers/statistics/gatherer.hpp"

#include <algorithm>
#include <new>

#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {
namespace {

constexpr std::size_t shard_table_bytes = limits::threads * sizeof(void*);

}  // namespace

Gatherer::Gatherer(const StatisticsOptions& options, const Costs& costs)
    : clock_(options.clock),
      limits_{options.memory_limit, options.max_dynamic_names, options.max_paths},
      costs_(costs),
      ticks_inside_sample_(costs.inside_sample.count() * 1e9 / clock_.period()),
      hides_parents_(options.sampling < 1),
      origin_(clock_.point()),
      shards_(static_cast<Shard**>(platform::allocate_pages(shard_table_bytes))),
      store_(Store::create(limits_, nullptr)) {
  if (shards_ == nullptr || store_ == nullptr) throw std::bad_alloc();
  if (options.overhead_budget > 0) {
    governor_.emplace(options.overhead_budget, options.sampling * options.sampling_roots, costs_,
                      clock_);
  }
}

void Gatherer::FreeShardTable::operator()(Shard** table) const noexcept {
  platform::free_pages(table, shard_table_bytes);
}

template <bool IsCounter>
struct Gatherer::FastStart {
  RECFN_DETAIL_INLINE OpenCall operator()(const Call& call) const noexcept {
    Shard* shard = shards[call.thread_index()];
    Node* node = nullptr;
    if (RECFN_DETAIL_UNLIKELY(shard == nullptr || !call.is_plain() ||
                              !shard->try_enter(call, node))) {
      return gatherer->start(call);
    }
    node->begin = gatherer->clock_.template ticks<IsCounter>();
    return OpenCall(node);
  }

  Shard** shards;
  std::shared_ptr<Gatherer> gatherer;
};

template <bool IsCounter>
struct Gatherer::FastEnd {
  RECFN_DETAIL_INLINE void operator()(const Call& call, OpenCall open) const noexcept {
    const std::uint64_t now = gatherer->clock_.template ticks<IsCounter>();
    if (RECFN_DETAIL_UNLIKELY(!open.in_tree() || !Shard::try_leave(open.node(), now))) {
      gatherer->end(call, open, now);
    }
  }

  Gatherer* gatherer;
};

Observer Gatherer::make_observer(const std::shared_ptr<Gatherer>& gatherer) {
  const auto with_clock = [&](auto is_counter) -> Observer {
    constexpr bool counter = decltype(is_counter)::value;
    const FastEnd<counter> end{gatherer.get()};
    if (gatherer->governor_ || gatherer->hides_parents_) {
      return {[gatherer](const Call& call) { return gatherer->start(call); },
              [end](const Call& call, OpenCall open) {
                if (!open.in_tree()) platform::finish_earlier_instructions();
                end(call, open);
              },
              ErrnoUntouched{}};
    }
    return {FastStart<counter>{gatherer->shards_.get(), gatherer}, end, ErrnoUntouched{}};
  };
  return gatherer->clock_.is_counter() ? with_clock(std::true_type{})
                                       : with_clock(std::false_type{});
}

RECFN_DETAIL_NOINLINE Gatherer::OpenCall Gatherer::start(const Call& call) noexcept {
  Node* node = nullptr;
  if (Shard* shard = shard_of(call)) {
    const bool thinned = governor_ && governor_->count(*shard, call);
    if (!thinned && !hides_parents_ && call.kind() == Kind::scope &&
        !(call.is_plain() && shard->try_enter(call, node))) {
      node = shard->enter(call);
    }
  }
  if (node == nullptr) {
    // A sample stands for many calls, so the work that a CPU overlaps with the two readings would
    // be missed many times over.
    platform::finish_earlier_instructions();
    const std::uint64_t begin = clock_.ticks();
    platform::finish_earlier_instructions();
    return OpenCall(begin);
  }
  node->begin = clock_.ticks();
  return OpenCall(node);
}

RECFN_DETAIL_NOINLINE void Gatherer::end(const Call& call, OpenCall open,
                                         std::uint64_t now) noexcept {
  if (open.in_tree()) {
    Node& node = open.node();
    return node.shard->leave(node, call, time_between(node.begin, now));
  }
  if (forked_ && open.begin(now) < origin_.ticks) return;
  Shard* shard = shard_of(call);
  if (shard == nullptr) return store_->drop();

  // Measuring lengthened this call, but not the skipped ones that it also stands for.
  const double skipped_share = 1 - 1 / call.weight();
  const auto excess = static_cast<std::uint64_t>(ticks_inside_sample_ * skipped_share);
  const std::uint64_t time = time_between(open.begin(now), now);
  shard->count_flat(call, time - std::min(time, excess));
}

Shard* Gatherer::shard_of(const Call& call) noexcept {
  Shard*& shard = shards_[call.thread_index()];
  if (shard == nullptr && has_store_) shard = store_->add_shard(call.thread_index());
  return shard;
}

// A clock that steps back gives 0, and a counter that leaps ahead gives no more than the whole run.
std::uint64_t Gatherer::time_between(std::uint64_t begin, std::uint64_t now) const noexcept {
  const std::uint64_t time = now - begin;
  if (static_cast<std::int64_t>(time) < 0) return 0;
  if (time < std::uint64_t{1} << 32 || !clock_.is_counter()) return time;
  constexpr double slack_for_rough_period = 1.02;
  const auto run = static_cast<double>((platform::monotonic_time() - origin_.time).count());
  return std::min(time, static_cast<std::uint64_t>(run / clock_.period() * slack_for_rough_period));
}

void Gatherer::restart_in_child() noexcept {
  store_->for_each_shard([&](const Shard& shard) { shards_[shard.thread_index()] = nullptr; });
  Store* fresh = Store::create(limits_, store_.get());
  has_store_ = fresh != nullptr;
  if (has_store_) {
    [[maybe_unused]] const Store* now_owned_by_fresh = store_.release();
    store_.reset(fresh);
  }
  forked_ = true;
  origin_ = clock_.point();
  if (governor_) governor_->forget();
}

}  // namespace stats
RECFN_NAMESPACE_END

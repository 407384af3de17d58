#include "observers/statistics/statistics_observer.hpp"

#include <algorithm>
#include <new>

#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {
namespace {

constexpr std::size_t shard_table_bytes = limits::threads * sizeof(void*);

double seconds_inside_sample(const StatisticsOptions& options) {
  const bool skips_calls = options.overhead_budget > 0 || options.sampling < 1;
  return skips_calls ? budget::costs_with(options.clock).inside_sample.count() : 0;
}

}  // namespace

StatisticsObserver::StatisticsObserver(const StatisticsOptions& options)
    : clock_(options.clock),
      meter_(measures::Sources::of(options), options.clock),
      limits_{options.memory_limit, options.max_dynamic_names, options.max_paths,
              options.group_by_site, meter_.is_on()},
      ticks_inside_sample_(seconds_inside_sample(options) * 1e9 / clock_.period()),
      hides_parents_(options.sampling < 1),
      origin_(clock_.point()),
      shards_(static_cast<Shard**>(platform::allocate_pages(shard_table_bytes))),
      store_(Store::create(limits_, nullptr)) {
  if (shards_ == nullptr || store_ == nullptr) throw std::bad_alloc();
  if (options.overhead_budget > 0) {
    budget_.emplace(options.clock, options.sampling * options.sampling_roots);
  }
}

void StatisticsObserver::FreeShardTable::operator()(Shard** table) const noexcept {
  platform::free_pages(table, shard_table_bytes);
}

template <bool IsCounter, bool WithCpu>
struct StatisticsObserver::FastStart {
  RECFN_DETAIL_INLINE OpenCall operator()(const Call& call) const noexcept {
    Shard* shard = shards[call.thread_index()];
    Node* node = nullptr;
    if (RECFN_DETAIL_UNLIKELY(shard == nullptr || !call.is_plain() ||
                              !shard->try_enter(call, node))) {
      return self->start(call);
    }
    std::uint64_t now = 0;
    if constexpr (WithCpu) {
      if (!self->meter_.try_start(call, now)) return self->start_metered(call, *node);
    } else {
      now = self->clock_.template ticks<IsCounter>();
    }
    node->begin.set(now);
    return OpenCall(node);
  }

  Shard** shards;
  std::shared_ptr<StatisticsObserver> self;
};

template <bool IsCounter>
struct StatisticsObserver::FastEnd {
  RECFN_DETAIL_INLINE void operator()(const Call& call, OpenCall open) const noexcept {
    const std::uint64_t now = self->clock_.template ticks<IsCounter>();
    if (RECFN_DETAIL_UNLIKELY(!open.in_tree() || !Shard::try_leave(open.node(), now))) {
      self->end(call, open, now);
    }
  }

  StatisticsObserver* self;
};

struct StatisticsObserver::EndWithCpu {
  RECFN_DETAIL_INLINE void operator()(const Call& call, OpenCall open) const noexcept {
    const std::uint64_t now = platform::read_counter();
    if (RECFN_DETAIL_UNLIKELY(!open.in_tree() ||
                              !self->meter_.try_end(call, open.node().begin.own(), now) ||
                              !Shard::try_leave(open.node(), now))) {
      self->end_metered(call, open, now);
    }
  }

  StatisticsObserver* self;
};

Observer StatisticsObserver::make_observer(const std::shared_ptr<StatisticsObserver>& self) {
  if (self->budget_ || self->hides_parents_) {
    return {[self](const Call& call) { return self->start_sample(call); },
            [plain = self.get()](const Call& call, const OpenSample& open) {
              plain->end_sample(call, open);
            },
            ErrnoUntouched{}};
  }
  if (self->meter_.is_quick())
    return {FastStart<true, true>{self->shards_.get(), self}, EndWithCpu{self.get()},
            ErrnoUntouched{}};
  if (self->meter_.is_on()) {
    return {[self](const Call& call) { return self->start(call); },
            [plain = self.get()](const Call& call, OpenCall open) {
              plain->end_metered(call, open, plain->clock_.ticks());
            },
            ErrnoUntouched{}};
  }
  if (self->clock_.is_counter()) {
    return {FastStart<true>{self->shards_.get(), self}, FastEnd<true>{self.get()},
            ErrnoUntouched{}};
  }
  return {FastStart<false>{self->shards_.get(), self}, FastEnd<false>{self.get()},
          ErrnoUntouched{}};
}

RECFN_DETAIL_NOINLINE StatisticsObserver::OpenCall StatisticsObserver::start(
    const Call& call, bool in_tree) noexcept {
  Node* node = nullptr;
  if (Shard* shard = shard_of(call)) {
    if (in_tree && call.kind() == Kind::scope &&
        !(call.is_plain() && shard->try_enter(call, node))) {
      node = shard->enter(call);
    }
  }
  if (node == nullptr) {
    if (meter_.is_on() && call.kind() == Kind::scope) meter_.start(call);
    // A sample stands for many calls, so the work that a CPU overlaps with the two readings would
    // be missed many times over.
    platform::finish_earlier_instructions();
    const std::uint64_t begin = clock_.ticks();
    platform::finish_earlier_instructions();
    return OpenCall(begin);
  }
  if (meter_.is_on()) return start_metered(call, *node);
  node->begin.set(clock_.ticks());
  return OpenCall(node);
}

RECFN_DETAIL_NOINLINE void StatisticsObserver::end(const Call& call, OpenCall open,
                                                   std::uint64_t now, double weight,
                                                   bool has_amounts) noexcept {
  const std::uint64_t time =
      time_between(open.in_tree() ? open.node().begin.get() : open.begin(now), now);
  std::optional<model::Amounts> measured;
  const model::Amounts* amounts =
      has_amounts ? &measured.emplace(meter_.amounts(call, time)) : nullptr;
  if (open.in_tree()) return open.node().shard->leave(open.node(), call, time, amounts);
  if (forked_ && open.begin(now) < origin_.ticks) return;
  Shard* shard = shard_of(call);
  if (shard == nullptr) return store_->drop();

  // Measuring lengthened this call, but not the skipped ones that it also stands for.
  weight *= call.weight();
  const double skipped_share = 1 - 1 / weight;
  const auto excess = static_cast<std::uint64_t>(ticks_inside_sample_ * skipped_share);
  shard->count_flat(call, weight, time - std::min(time, excess), amounts);
}

StatisticsObserver::OpenSample StatisticsObserver::start_sample(const Call& call) noexcept {
  const budget::Sample sample = budget_ ? budget_->begin(call) : budget::Sample();
  if (sample.weight == 0) return {sample, OpenCall(nullptr)};
  return {sample, start(call, !sample.throttled && !hides_parents_)};
}

void StatisticsObserver::end_sample(const Call& call, const OpenSample& started) noexcept {
  if (started.sample.weight == 0) return;
  const OpenCall open = started.open;
  if (!open.in_tree()) platform::finish_earlier_instructions();
  const std::uint64_t now = clock_.ticks();
  started.sample.end(time_between(open.in_tree() ? open.node().begin.get() : open.begin(now), now));
  end_metered(call, open, now, started.sample.weight);
}

RECFN_DETAIL_NOINLINE StatisticsObserver::OpenCall StatisticsObserver::start_metered(
    const Call& call, Node& node) noexcept {
  node.begin.set(meter_.start(call));
  return OpenCall(&node);
}

RECFN_DETAIL_NOINLINE void StatisticsObserver::end_metered(const Call& call, OpenCall open,
                                                           std::uint64_t now,
                                                           double weight) noexcept {
  const bool has_amounts = meter_.is_on() && call.kind() == Kind::scope && meter_.end(call, now);
  if (has_amounts || !open.in_tree() || !Shard::try_leave(open.node(), now))
    end(call, open, now, weight, has_amounts);
}

Shard* StatisticsObserver::shard_of(const Call& call) noexcept {
  Shard*& shard = shards_[call.thread_index()];
  if (shard == nullptr && has_store_) shard = store_->add_shard(call.thread_index());
  return shard;
}

// A clock that steps back gives 0, and a counter that leaps ahead gives no more than the whole run.
std::uint64_t StatisticsObserver::time_between(std::uint64_t begin,
                                               std::uint64_t now) const noexcept {
  const std::uint64_t time = now - begin;
  if (static_cast<std::int64_t>(time) < 0) return 0;
  if (time < std::uint64_t{1} << 32 || !clock_.is_counter()) return time;
  constexpr double slack_for_rough_period = 1.02;
  const auto run = static_cast<double>((platform::monotonic_time() - origin_.time).count());
  return std::min(time, static_cast<std::uint64_t>(run / clock_.period() * slack_for_rough_period));
}

void StatisticsObserver::restart_in_child() noexcept {
  store_->for_each_shard([&](const Shard& shard) { shards_[shard.thread_index()] = nullptr; });
  Store* fresh = Store::create(limits_, store_.get());
  has_store_ = fresh != nullptr;
  if (has_store_) {
    [[maybe_unused]] const Store* now_owned_by_fresh = store_.release();
    store_.reset(fresh);
  }
  forked_ = true;
  origin_ = clock_.point();
}

}  // namespace stats
RECFN_NAMESPACE_END

#include "observers/statistics/gatherer.hpp"

#include <algorithm>
#include <new>

#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {
namespace {

constexpr std::size_t shard_table_bytes = limits::threads * sizeof(void*);

Seconds time_two_reads(const platform::Clock& clock) noexcept {
  constexpr int pairs = 64;
  auto best = std::chrono::nanoseconds::max();
  for (int attempt = 0; attempt < 4; ++attempt) {
    const std::chrono::nanoseconds before = platform::monotonic_time();
    for (int read = 0; read < 2 * pairs; ++read) clock.ticks();
    best = std::min(best, platform::monotonic_time() - before);
  }
  return Seconds(best) / pairs;
}

// Timing real guards would show them to the program's other observers. So only the clock is timed,
// which varies most between machines; bench/statistics shows how well the rest fits.
Costs estimate_costs(const StatisticsOptions& options) noexcept {
  using Nanoseconds = std::chrono::duration<double, std::nano>;
  const Seconds reads = options.clock == nullptr ? time_two_reads(platform::Clock()) : Seconds(0);
  const bool inline_skips = options.overhead_budget == 0 && options.sampling_roots == 1;
  return {reads + Nanoseconds(12), reads + Nanoseconds(60), Nanoseconds(inline_skips ? 0.5 : 2.5)};
}

}  // namespace

Gatherer::Gatherer(const StatisticsOptions& options)
    : clock_(options.clock),
      limits_{options.memory_limit, options.max_dynamic_names, options.max_paths},
      costs_(estimate_costs(options)),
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

Observer Gatherer::make_observer(const std::shared_ptr<Gatherer>& gatherer) {
  if (!gatherer->governor_ && !gatherer->hides_parents_) {
    return gatherer->clock_.is_counter() ? make_fast_observer<true>(gatherer)
                                         : make_fast_observer<false>(gatherer);
  }
  return {[gatherer](const Call& call) { return gatherer->start(call); },
          [self = gatherer.get()](const Call& call, const OpenCall& open) {
            const std::uint64_t now = self->clock_.ticks();
            if (open.node != nullptr && Shard::try_leave(*open.node, now)) return;
            self->end(call, open, now);
          },
          ErrnoUntouched{}};
}

template <bool IsCounter>
Observer Gatherer::make_fast_observer(const std::shared_ptr<Gatherer>& gatherer) {
  return {[shards = gatherer->shards_.get(), gatherer](const Call& call) -> OpenCall {
            Shard* shard = shards[call.thread_index()];
            Node* node = nullptr;
            if (RECFN_DETAIL_UNLIKELY(shard == nullptr || !call.is_plain() ||
                                      !shard->try_enter(call, node))) {
              return gatherer->start(call);
            }
            node->begin = gatherer->clock_.template ticks<IsCounter>();
            return {node, 0};
          },
          [self = gatherer.get()](const Call& call, const OpenCall& open) {
            const std::uint64_t now = self->clock_.template ticks<IsCounter>();
            if (RECFN_DETAIL_UNLIKELY(open.node == nullptr || !Shard::try_leave(*open.node, now))) {
              self->end(call, open, now);
            }
          },
          ErrnoUntouched{}};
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
  const std::uint64_t now = clock_.ticks();
  if (node != nullptr) node->begin = now;
  return {node, now};
}

RECFN_DETAIL_NOINLINE void Gatherer::end(const Call& call, const OpenCall& open,
                                         std::uint64_t now) noexcept {
  if (open.node != nullptr) {
    return open.node->shard->leave(*open.node, call, time_between(open.node->begin, now));
  }
  if (forked_ && open.begin < origin_.ticks) return;
  if (Shard* shard = shard_of(call)) return shard->count_flat(call, time_between(open.begin, now));
  store_->drop();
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

#include "observers/timeline/timeline_observer.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <new>
#include <utility>

#include "base/atomic_access.hpp"
#include "platform/memory.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

TimelineObserver::TimelineObserver(Settings settings)
    : settings_(std::move(settings)),
      clock_(settings_.clock),
      meter_(settings_.sources, settings_.clock),
      memory_(settings_.memory_limit) {
  thread_logs_ = reinterpret_cast<ThreadLog**>(thread_log_table_.extend(limits::threads));
  if (thread_logs_ == nullptr) throw std::bad_alloc();
  const double watch_ticks = static_cast<double>(settings_.watch_from.count()) / clock_.period();
  const double rate = settings_.sampling * settings_.sampling_roots;
  thread_log_settings_.ring_bytes = settings_.ring_bytes;
  thread_log_settings_.long_ticks = static_cast<std::uint64_t>(std::min(watch_ticks, 1e18));
  thread_log_settings_.compact_weight = rate > 1e-30 ? static_cast<float>(1 / rate) : 1;
  thread_log_settings_.least_ticks = static_cast<std::uint64_t>(std::min(
      std::ceil(static_cast<double>(settings_.min_duration.count()) / clock_.period()), 1e18));
  if (settings_.under_budget) budget_.emplace(settings_.clock, rate);
  overhead_before_ = budget::overhead_so_far();
  began_ = clock_.point();
}

TimelineObserver::~TimelineObserver() {
  for (ThreadLog* thread_log = all_thread_logs_.load(); thread_log != nullptr;) {
    ThreadLog* next = thread_log->next;
    thread_log->~ThreadLog();
    platform::free_pages(std::exchange(thread_log, next), sizeof(ThreadLog));
  }
}

// The thread's id tells that the index has changed hands. An `exiting` event could not: it does not
// reach an observer of one context from the threads that merely worked for it.
RECFN_DETAIL_INLINE ThreadLog* TimelineObserver::thread_log_for(std::uint32_t thread_index,
                                                                std::uint32_t thread_id) noexcept {
  ThreadLog* thread_log = thread_logs_[thread_index];
  return RECFN_DETAIL_LIKELY(thread_log != nullptr && thread_log->is_bound_to(thread_id))
             ? thread_log
             : bind_thread_log(thread_index, thread_id);
}

RECFN_DETAIL_INLINE void TimelineObserver::count_exceptions(Started& started) const noexcept {
  if (settings_.record_inputs) started.uncaught_exceptions = std::uncaught_exceptions();
}

RECFN_DETAIL_INLINE Ending TimelineObserver::ending_of(const Call& call,
                                                       const Started& started) const noexcept {
  if (!settings_.record_inputs) return Ending::usual;
  const bool thrown =
      call.marked_exception() || std::uncaught_exceptions() > started.uncaught_exceptions;
  return thrown ? Ending::exception : Ending::usual;
}

template <TimelineObserver::Timing How, bool UnderBudget, bool WithValues>
Observer TimelineObserver::make_observer(const std::shared_ptr<TimelineObserver>& recording) {
  return Observer(
      [thread_logs = recording->thread_logs_, recording](const Call& call) noexcept {
        return Started([&](Started& started) RECFN_DETAIL_ATTRIBUTE(always_inline) {
          if constexpr (WithValues) recording->count_exceptions(started);
          ThreadLog* thread_log = thread_logs[call.thread_index()];
          if (RECFN_DETAIL_UNLIKELY(thread_log == nullptr || !call.is_plain() ||
                                    (UnderBudget && recording->budget_->in_force()) ||
                                    !thread_log->is_bound_to(call.thread_id()) ||
                                    !thread_log->ready_for(call))) {
            return recording->start_slowly(call, started);
          }
          started.thread_log = thread_log;
          const auto read_clock = [&](std::uint64_t& now) {
            if (How == Timing::counter_with_cpu) return recording->meter_.try_start(call, now);
            now = recording->clock_.ticks<How == Timing::counter>();
            return true;
          };
          if (!thread_log->open_compact(call, read_clock, started.open))
            recording->start_slowly(call, started);
        });
      },
      [self = recording.get()](const Call& call, const Started& started) noexcept {
        const std::uint64_t now = self->clock_.ticks<How != Timing::function>();
        ThreadLog* thread_log = started.thread_log;
        auto* open = static_cast<OpenScope*>(started.open);
        if (RECFN_DETAIL_UNLIKELY(
                thread_log == nullptr ||
                (WithValues &&
                 (!call.outputs().empty() || self->ending_of(call, started) != Ending::usual)) ||
                (How == Timing::counter_with_cpu &&
                 !self->meter_.try_end(call, open->begin, now)))) {
          self->end_slowly(call, started, now);
        } else if (RECFN_DETAIL_UNLIKELY(!thread_log->try_close_short(*open, now))) {
          self->end_compact(call, started, now);
        }
      },
      ErrnoUntouched{});
}

Observer TimelineObserver::make_slow_observer(const std::shared_ptr<TimelineObserver>& recording) {
  return Observer(
      [recording](const Call& call) noexcept {
        return Started([&](Started& started) {
          recording->count_exceptions(started);
          recording->start_slowly(call, started);
        });
      },
      [self = recording.get()](const Call& call, const Started& started) noexcept {
        self->end_slowly(call, started, self->clock_.ticks());
      },
      ErrnoUntouched{});
}

template <TimelineObserver::Timing How>
Observer TimelineObserver::make_observer(const std::shared_ptr<TimelineObserver>& recording) {
  const Settings& settings = recording->settings_;
  const bool with_values = settings.record_inputs || settings.record_outputs;
  if (settings.under_budget) {
    return with_values ? make_observer<How, true, true>(recording)
                       : make_observer<How, true, false>(recording);
  }
  return with_values ? make_observer<How, false, true>(recording)
                     : make_observer<How, false, false>(recording);
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): the Observer owns the closures.

Observer TimelineObserver::observer(const std::shared_ptr<TimelineObserver>& recording) {
  const Settings& settings = recording->settings_;
  Observer observer = recording->meter_.is_quick()
                          ? make_observer<Timing::counter_with_cpu>(recording)
                      : recording->meter_.is_on()      ? make_slow_observer(recording)
                      : recording->clock_.is_counter() ? make_observer<Timing::counter>(recording)
                                                       : make_observer<Timing::function>(recording);
  if (settings.under_budget) observer.sampling_sites();
  observer.needs_inputs(settings.record_inputs)
      .needs_outputs(settings.record_outputs)
      .needs_instants()
      .needs_counters()
      .on_thread_event(
          [recording](const ThreadEvent& event) { recording->on_thread_event(event); });
  return observer;
}

// The clock is read last here, and first at the end, so that the copying is not in the scope's
// time.
void TimelineObserver::start_slowly(const Call& call, Started& started) noexcept {
  started.thread_log = nullptr;
  started.open = started.log_of_open_scope = nullptr;
  // A point has no weight that could make up for those that a budget skipped.
  const bool is_point = call.kind() == Kind::instant || call.kind() == Kind::counter;
  const budget::Sample sample = budget_ && !is_point ? budget_->begin(call) : budget::Sample();
  if (sample.weight == 0) return;
  started.use = sample.use;
  const auto weight = static_cast<float>(call.weight() * sample.weight);
  ThreadLog* thread_log = thread_log_for(call.thread_index(), call.thread_id());
  if (thread_log == nullptr) {
    (is_point ? lost_events_ : lost_scopes_).fetch_add(1, std::memory_order_relaxed);
    return;
  }
  // Another observer may be the one that wants them.
  const Arguments inputs = settings_.record_inputs ? call.inputs() : Arguments();
  if (is_point) {
    thread_log->write_point(call, inputs, clock_.ticks());
    return;
  }
  const auto begin = [&] {
    return meter_.is_on() && call.kind() == Kind::scope ? meter_.start(call) : clock_.ticks();
  };
  if (call.kind() == Kind::scope && !call.has_dynamic_name() && inputs.empty() &&
      weight == thread_log_settings_.compact_weight && thread_log->prepare(call)) {
    (sample.use == nullptr ? started.thread_log : started.log_of_open_scope) = thread_log;
    thread_log->open_compact(
        call, [&](std::uint64_t& now) { return now = begin(), true; }, started.open);
    return;
  }
  PendingStart* pending = thread_log->write_pending(call, weight, inputs);
  if (pending != nullptr) pending->open(begin());
  started.open = pending;
}

void TimelineObserver::end_compact(const Call& call, const Started& started,
                                   std::uint64_t now) noexcept {
  if (!started.thread_log->try_close_compact(*static_cast<OpenScope*>(started.open), now))
    end_slowly(call, started, now);
}

void TimelineObserver::end_slowly(const Call& call, const Started& started,
                                  std::uint64_t now) noexcept {
  if (started.open == nullptr) return;
  ScopeResults results{settings_.record_outputs ? call.outputs() : Arguments()};
  std::optional<model::Amounts> amounts;
  // The trace limits the waits, once it knows the duration.
  if (meter_.is_on() && call.kind() == Kind::scope && meter_.end(call, now))
    results.amounts = &amounts.emplace(meter_.amounts(call, UINT64_MAX));
  const Ending ending = ending_of(call, started);
  std::uint64_t begin = 0;
  if (ThreadLog* own =
          started.thread_log != nullptr ? started.thread_log : started.log_of_open_scope) {
    auto& open = *static_cast<OpenScope*>(started.open);
    begin = open.begin;
    own->close_compact(open, results, ending, now);
  } else {
    auto& pending = *static_cast<PendingStart*>(started.open);
    begin = pending.words()[begin_word];
    ThreadLog* thread_log = thread_log_for(call.thread_index(), call.thread_id());
    if (thread_log == nullptr) {
      lost_scopes_.fetch_add(1, std::memory_order_relaxed);
      return PendingStartPool::give_back_from_afar(&pending);
    }
    thread_log->close_pending(pending, results, ending, now);
  }
  if (started.thread_log == nullptr) {
    budget::Sample{1, false, started.use}.end(now - std::min(now, begin));
  }
  if (settings_.watcher != nullptr &&
      ticks_between(begin, now) >= static_cast<std::int64_t>(thread_log_settings_.long_ticks)) {
    settings_.watcher->scope_ran_long(call, now - begin);
  }
}

void TimelineObserver::on_thread_event(const ThreadEvent& event) noexcept {
  using Type = ThreadEvent::Type;
  // Only the start of a task is worth a new thread log.
  ThreadLog* thread_log = thread_logs_[event.thread_index];
  if (event.type != Type::context_entered &&
      (thread_log == nullptr || (!thread_log->is_bound_to(event.thread_id) &&  //
                                 thread_log->identity().id != event.thread_id))) {
    return;
  }
  switch (event.type) {
    case Type::renamed:
    case Type::exiting:
      return thread_log->describe_thread(event.type == Type::exiting);
    case Type::context_captured:
      return thread_log->write_context_mark(EventType::context_captured, event.context_id,
                                            clock_.ticks());
    case Type::context_left:
      return thread_log->write_context_mark(EventType::context_left, event.context_id,
                                            clock_.ticks());
    case Type::context_entered:
      thread_log = thread_log_for(event.thread_index, event.thread_id);
      if (thread_log == nullptr) return;
      return thread_log->write_context_mark(EventType::context_entered, event.context_id,
                                            clock_.ticks());
  }
}

ThreadLog* TimelineObserver::bind_thread_log(std::uint32_t thread_index,
                                             std::uint32_t thread_id) noexcept {
  ThreadLog* thread_log = thread_logs_[thread_index];
  if (thread_log == nullptr) thread_log = add_thread_log(thread_index);
  if (thread_log != nullptr) {
    thread_log->bind_thread(thread_id, thread_serials_);
    if (settings_.watcher != nullptr) settings_.watcher->thread_arrived();
  }
  return thread_log;
}

ThreadLog* TimelineObserver::add_thread_log(std::uint32_t thread_index) noexcept {
  void* memory = platform::allocate_pages(sizeof(ThreadLog));
  if (memory == nullptr) return nullptr;
  ThreadLog* thread_log = new (memory) ThreadLog(memory_, thread_log_settings_);
  thread_log->next = all_thread_logs_.load();
  while (!all_thread_logs_.compare_exchange_weak(thread_log->next, thread_log)) {
  }
  base::store<base::release>(thread_logs_[thread_index], thread_log);
  std::uint32_t count = thread_log_count_.load();
  while (count <= thread_index &&
         !thread_log_count_.compare_exchange_weak(count, thread_index + 1)) {
  }
  return thread_log;
}

Trace::Losses TimelineObserver::losses() const noexcept {
  const Diagnostics now = diagnostics();
  const Diagnostics& before = diagnostics_before_;
  return {lost_scopes_.load() + now.lost_scopes - before.lost_scopes,
          lost_events_.load() + now.lost_contexts - before.lost_contexts,
          settings_.record_outputs ? now.truncated_outputs - before.truncated_outputs : 0};
}

const ThreadLog* TimelineObserver::own_thread_log() const noexcept {
  const std::uint32_t index = current_thread_index();
  const ThreadLog* own = index < limits::threads ? thread_logs_[index] : nullptr;
  return own != nullptr && !own->identity().exited ? own : nullptr;
}

std::uint64_t TimelineObserver::share_of_each_ring(std::size_t bytes,
                                                   const ThreadLog* spared) const noexcept {
  const auto fits = [&](std::uint64_t share) {
    std::uint64_t words = 0;
    for_each_thread_log([&](const ThreadLog& each) {
      if (&each != spared) words += std::min(each.log().words_in_ring(), share);
    });
    return words <= bytes / sizeof(Word);
  };
  if (fits(all_words)) return all_words;
  std::uint64_t share = 0;
  for (std::uint64_t step = settings_.ring_bytes / sizeof(Word) / 2; step != 0; step /= 2) {
    if (fits(share + step)) share += step;
  }
  return std::max<std::uint64_t>(share, header_words);
}

void TimelineObserver::continue_in_child() noexcept {
  if (own_thread_log() != nullptr)
    thread_logs_[current_thread_index()]->change_thread_id(platform::thread_id());
  if (settings_.watcher != nullptr) settings_.watcher->forked();
}

void TimelineObserver::restart() noexcept {
  const ThreadLog* own = own_thread_log();
  for (std::uint32_t index = 0; index < thread_log_count_.load(); ++index) {
    ThreadLog* thread_log = thread_logs_[index];
    if (thread_log == nullptr) continue;
    const bool lives_on = thread_log == own;
    thread_log->restart(lives_on ? platform::thread_id() : 0);
    if (!lives_on) thread_logs_[index] = nullptr;
  }
  lost_scopes_.store(0);
  lost_events_.store(0);
  diagnostics_before_ = diagnostics();
  forget_throttling();
  overhead_before_ = budget::overhead_so_far();
  began_ = clock_.point();
  if (settings_.watcher != nullptr) settings_.watcher->forked();
}

}  // namespace timeline
RECFN_NAMESPACE_END

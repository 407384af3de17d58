#include "observers/recording.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "platform/memory.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace recording {

Recording::Recording(Settings settings)
    : settings_(std::move(settings)), clock_(settings_.clock), budget_(settings_.memory_limit) {
  lanes_ = reinterpret_cast<Lane**>(lane_table_.extend(limits::threads));
  if (lanes_ == nullptr) throw std::bad_alloc();
  const double watch_ticks = static_cast<double>(settings_.watch_from.count()) / clock_.period();
  const double rate = settings_.sampling * settings_.sampling_roots;
  lane_settings_.ring_bytes = settings_.ring_bytes;
  lane_settings_.long_ticks = static_cast<std::uint64_t>(std::min(watch_ticks, 1e18));
  lane_settings_.compact_weight = rate > 1e-30 ? static_cast<float>(1 / rate) : 1;
  began_ = clock_.point();
}

Recording::~Recording() {
  for (Lane* lane = all_lanes_.load(); lane != nullptr;) {
    Lane* next = lane->next;
    lane->~Lane();
    platform::free_pages(std::exchange(lane, next), sizeof(Lane));
  }
}

template <bool IsCounter>
Observer Recording::make_observer(const std::shared_ptr<Recording>& recording) {
  return Observer(
      [lanes = recording->lanes_, recording](const Call& call) noexcept {
        return Started([&](Started& started) {
          Lane* lane = lanes[call.thread_index()];
          if (RECFN_DETAIL_UNLIKELY(lane == nullptr || !call.is_plain() ||
                                    !lane->greeted(call.thread_id()) || !lane->ready_for(call))) {
            return recording->start_slowly(call, started);
          }
          started.lane = lane;
          lane->open_compact<IsCounter>(call, recording->clock_, started.open);
        });
      },
      [self = recording.get()](const Call& call, const Started& started) noexcept {
        const std::uint64_t now = self->clock_.ticks<IsCounter>();
        Lane* lane = started.lane;
        if (RECFN_DETAIL_UNLIKELY(
                lane == nullptr || !call.outputs().empty() ||
                !lane->try_close_compact(*static_cast<OpenScope*>(started.open), now))) {
          self->end_slowly(call, started, now);
        }
      },
      ErrnoUntouched{});
}

Observer Recording::observer(const std::shared_ptr<Recording>& recording) {
  const Settings& settings = recording->settings_;
  Observer observer = recording->clock_.is_counter() ? make_observer<true>(recording)
                                                     : make_observer<false>(recording);
  observer.sampling(settings.sampling)
      .sampling_roots(settings.sampling_roots)
      .needs_inputs(settings.record_inputs)
      .needs_outputs(settings.record_outputs)
      .needs_instants()
      .needs_counters()
      .on_thread_event(
          [recording](const ThreadEvent& event) { recording->on_thread_event(event); });
  return observer;
}

// The clock is read last here, and first at the end, so that the copying is not in the scope's
// time.
void Recording::start_slowly(const Call& call, Started& started) noexcept {
  started.lane = nullptr;
  started.open = nullptr;
  const bool is_point = call.kind() == Kind::instant || call.kind() == Kind::counter;
  Lane* lane = lane_for(call.thread_index(), call.thread_id());
  if (lane == nullptr) {
    (is_point ? lost_events_ : lost_scopes_).fetch_add(1, std::memory_order_relaxed);
    return;
  }
  // Another observer may be the one that wants them.
  const Arguments inputs = settings_.record_inputs ? call.inputs() : Arguments();
  if (is_point) {
    lane->write_point(call, inputs, clock_.ticks());
    return;
  }
  if (call.kind() == Kind::scope && !call.has_dynamic_name() && inputs.empty() &&
      static_cast<float>(call.weight()) == lane_settings_.compact_weight && lane->prepare(call)) {
    started.lane = lane;
    return clock_.is_counter() ? lane->open_compact<true>(call, clock_, started.open)
                               : lane->open_compact<false>(call, clock_, started.open);
  }
  Note* note = lane->write_note(call, inputs);
  if (note != nullptr) lane->open_note(*note, clock_.ticks());
  started.open = note;
}

void Recording::end_slowly(const Call& call, const Started& started, std::uint64_t now) noexcept {
  if (started.open == nullptr) return;
  const Arguments outputs = settings_.record_outputs ? call.outputs() : Arguments();
  std::uint64_t begin = 0;
  if (started.lane != nullptr) {
    auto& open = *static_cast<OpenScope*>(started.open);
    begin = open.begin;
    started.lane->close_compact(open, outputs, now);
  } else {
    auto& note = *static_cast<Note*>(started.open);
    begin = note.words()[begin_word];
    Lane* lane = lane_for(call.thread_index(), call.thread_id());
    if (lane == nullptr) {
      lost_scopes_.fetch_add(1, std::memory_order_relaxed);
      return NotePool::give_back_from_afar(&note);
    }
    lane->close_note(note, outputs, now);
  }
  if (settings_.watcher != nullptr &&
      ticks_between(begin, now) >= static_cast<std::int64_t>(lane_settings_.long_ticks)) {
    settings_.watcher->scope_ran_long(call, now - begin);
  }
}

void Recording::on_thread_event(const ThreadEvent& event) noexcept {
  using Type = ThreadEvent::Type;
  // Only the start of a task is worth a new lane.
  Lane* lane = lanes_[event.thread_index];
  if (event.type != Type::context_entered &&
      (lane == nullptr || (!lane->greeted(event.thread_id) &&  //
                           lane->identity().id != event.thread_id))) {
    return;
  }
  switch (event.type) {
    case Type::renamed:
    case Type::exiting:
      return lane->describe_thread(event.type == Type::exiting);
    case Type::context_captured:
      return lane->write_context_mark(EventType::context_captured, event.context_id,
                                      clock_.ticks());
    case Type::context_left:
      return lane->write_context_mark(EventType::context_left, event.context_id, clock_.ticks());
    case Type::context_entered:
      lane = lane_for(event.thread_index, event.thread_id);
      if (lane == nullptr) return;
      return lane->write_context_mark(EventType::context_entered, event.context_id, clock_.ticks());
  }
}

// The thread's id tells that the index has changed hands. An `exiting` event could not: it does not
// reach an observer of one context from the threads that merely worked for it.
Lane* Recording::lane_for(std::uint32_t thread_index, std::uint32_t thread_id) noexcept {
  Lane* lane = lanes_[thread_index];
  if (lane == nullptr) lane = add_lane(thread_index);
  if (lane != nullptr && !lane->greeted(thread_id)) {
    lane->greet(thread_id, thread_serials_);
    if (settings_.watcher != nullptr) settings_.watcher->thread_arrived();
  }
  return lane;
}

Lane* Recording::add_lane(std::uint32_t thread_index) noexcept {
  void* memory = platform::allocate_pages(sizeof(Lane));
  if (memory == nullptr) return nullptr;
  Lane* lane = new (memory) Lane(budget_, lane_settings_);
  lane->next = all_lanes_.load();
  while (!all_lanes_.compare_exchange_weak(lane->next, lane)) {
  }
  __atomic_store_n(&lanes_[thread_index], lane, __ATOMIC_RELEASE);
  std::uint32_t count = lane_count_.load();
  while (count <= thread_index && !lane_count_.compare_exchange_weak(count, thread_index + 1)) {
  }
  return lane;
}

void Recording::restart(std::uint32_t parent_thread_id) noexcept {
  for (std::uint32_t index = 0; index < lane_count_.load(); ++index) {
    Lane* lane = lanes_[index];
    if (lane == nullptr) continue;
    const ThreadIdentity thread = lane->identity();
    const bool lives_on = thread.id == parent_thread_id && !thread.exited;
    lane->restart(lives_on ? platform::thread_id() : 0);
    if (!lives_on) lanes_[index] = nullptr;
  }
  lost_scopes_.store(0);
  lost_events_.store(0);
  began_ = clock_.point();
  if (settings_.watcher != nullptr) settings_.watcher->forked();
}

}  // namespace recording
RECFN_NAMESPACE_END

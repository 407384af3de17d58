#include "observers/timeline/thread_log.hpp"

#include <recfn/thread.hpp>

#include <algorithm>
#include <cstring>

#include "base/atomic_access.hpp"
#include "observers/timeline/record_writer.hpp"
#include "observers/timeline/thread_log_copy.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {
namespace {

constexpr std::size_t thread_record_words = header_words + words_for(limits::thread_name_bytes);

// The core has cut it to limits::dynamic_name_bytes.
RECFN_DETAIL_INLINE std::string_view dynamic_name_of(const Call& call) noexcept {
  return call.has_dynamic_name() ? call.name() : std::string_view();
}

RECFN_DETAIL_INLINE std::size_t room_for_start(const Call& call, Arguments inputs) noexcept {
  return header_words + words_for(dynamic_name_of(call).size()) + room_for(inputs);
}

std::uint64_t range_of_fast_path(const ThreadLog::Settings& settings,
                                 std::uint64_t limit) noexcept {
  return std::max(std::min(settings.long_ticks, limit), settings.least_ticks) -
         settings.least_ticks;
}

void name_after_calling_thread(ThreadIdentity& identity) noexcept {
  char os_name[platform::os_thread_name_bytes];
  platform::read_own_thread_name(os_name);
  const std::string_view name = thread_name();
  identity.named = name != os_name;
  identity.name_size =
      static_cast<std::uint8_t>(name.copy(identity.name_bytes, limits::thread_name_bytes));
}

}  // namespace

ThreadLog::ThreadLog(MemoryBudget& budget, const Settings& settings) noexcept
    : least_ticks_(settings.least_ticks),
      short_range_(range_of_fast_path(settings, short_duration_limit)),
      compact_range_(range_of_fast_path(settings, compact_duration_limit)),
      log_(budget, settings.ring_bytes),
      compact_weight_(settings.compact_weight),
      pending_starts_(budget) {}

bool ThreadLog::grow_table(const Call& call) noexcept {
  if (std::max(call.slot(), call.depth()) >= table_size) return false;
  std::uint32_t used = 8;
  while (used <= call.slot()) used *= 2;
  std::fill(table_ + table_used_, table_ + used, OpenScope{0, 0});
  // Pairs with the load in copy_open_scopes.
  base::store<base::release>(table_used_, used);
  return true;
}

// One more than the depth of the innermost open scope.
std::uint32_t ThreadLog::open_depth() const noexcept {
  std::uint32_t depth = 0;
  for (std::uint32_t slot = 0; slot < table_used_; ++slot) {
    if (table_[slot].tag != 0) depth = std::max(depth, depth_of(table_[slot].tag) + 1);
  }
  return depth;
}

// Without the scopes that were open when the log filled up, the kept ones would lose their parents.
Word* ThreadLog::reserve(std::size_t words, std::uint32_t depth_of_scope) noexcept {
  if (!log_.full()) {
    if (log_.has_room(words) || log_.advance(words)) return log_.next();
    keep_depth_ = open_depth();
  }
  if (depth_of_scope >= keep_depth_) return nullptr;
  keep_depth_ = depth_of_scope;
  return log_.reserve_overdraft(words, thread_record_words);
}

void ThreadLog::lose_scope() noexcept {
  if (lost_scopes_.get() == 0) store_word(first_loss_at_, log_.published());
  lost_scopes_.add(1);
}

RECFN_DETAIL_INLINE void ThreadLog::write_start(RecordWriter& out, EventHeader header,
                                                const Call& call, Arguments inputs) noexcept {
  const std::string_view name = dynamic_name_of(call);
  out.text(name);
  header.input_count = out.arguments(inputs, [this] { lost_arguments_.add(1); });
  header.name_size = static_cast<std::uint8_t>(name.size());
  header.site = call.site_id();
  out.header(header);
}

// `start` is a rich record that has no outputs or amounts.
void ThreadLog::write_ended(const Word* start, std::uint64_t end, Ending ending,
                            const ScopeResults& results) noexcept {
  const auto& [outputs, amounts] = results;
  const std::size_t words = record_words(start[0]);
  Word* place = reserve(words + room_for(outputs) + (amounts != nullptr ? amount_words : 0),
                        type_of(start[0]) == EventType::scope ? depth_in(start) : UINT32_MAX);
  if (place == nullptr) return lose_scope();
  RecordWriter out(place);
  out.copy(start, words);
  const std::uint8_t output_count = out.arguments(outputs, [this] { lost_arguments_.add(1); });
  if (amounts != nullptr) out.amounts(*amounts);
  out.end_scope(start, end, ending, output_count);
  log_.publish(out.size());
}

void ThreadLog::close_compact(OpenScope& open, const ScopeResults& results, Ending ending,
                              std::uint64_t now) noexcept {
  if (is_too_short(open.begin, now)) return store_word(open.tag, 0);
  const std::uint64_t duration = now - open.begin;
  if (!results.empty() || ending != Ending::usual || duration >= compact_duration_limit) {
    EventHeader header;
    expand_tag(header, open.tag, open.begin, now, compact_weight_);
    Word start[header_words];
    RecordWriter(start).header(header);
    write_ended(start, now, ending, results);
  } else if (duration >= short_duration_limit || !log_.try_append_short(open.tag, duration, now)) {
    reserve(2, depth_of(open.tag)) != nullptr ? log_.append_compact(open.tag, open.begin, now)
                                              : lose_scope();
  }
  store_word(open.tag, 0);
}

PendingStart* ThreadLog::write_pending(const Call& call, float weight, Arguments inputs) noexcept {
  PendingStart* pending = pending_starts_.take(room_for_start(call, inputs));
  if (RECFN_DETAIL_UNLIKELY(pending == nullptr)) {
    lose_scope();
    return nullptr;
  }
  EventHeader header;
  header.ending = Ending::unfinished;
  header.weight = weight;
  if (RECFN_DETAIL_UNLIKELY(call.kind() == Kind::async)) {
    header.head = rich_head(EventType::async, 0);
    header.id = std::uint64_t{serial_} << serial_shift | ++async_count_;
  } else {
    header.head = rich_head(EventType::scope, 0);
    header.depth = static_cast<std::uint16_t>(call.depth());
    header.slot = static_cast<std::uint16_t>(call.slot());
    if (prepare(call)) {
      store_word(table_[call.slot()].tag, rich_bit | compact_tag(call.site_id(), call.depth()));
    }
  }
  RecordWriter out(pending->words());
  write_start(out, header, call, inputs);
  return pending;
}

void ThreadLog::close_pending(PendingStart& pending, const ScopeResults& results, Ending ending,
                              std::uint64_t now) noexcept {
  const Word* start = pending.words();
  const std::size_t words = start[0] >> 32;
  if (RECFN_DETAIL_LIKELY(!is_too_short(start[begin_word], now))) {
    if (RECFN_DETAIL_LIKELY(results.empty() && log_.has_room(words))) {
      RecordWriter out(log_.next());
      out.copy(start, words);
      out.end_scope(start, now, ending, 0);
      log_.publish(words);
    } else {
      write_ended(start, now, ending, results);
    }
  }
  const std::size_t slot = slot_in(start);
  if (RECFN_DETAIL_LIKELY(type_of(start[0]) == EventType::scope && slot < table_used_))
    store_word(table_[slot].tag, 0);
  pending_starts_.give_back(&pending);
}

void ThreadLog::write_point(const Call& call, Arguments inputs, std::uint64_t now) noexcept {
  const bool counter = call.kind() == Kind::counter;
  EventHeader header{rich_head(counter ? EventType::counter : EventType::instant, 0), now, now};
  if (counter) inputs = {};
  if (counter && !call.inputs().empty()) {
    header.id = RECFN_DETAIL_BIT_CAST(std::uint64_t, call.inputs()[0].value.as_double());
  }
  Word* place = reserve(room_for_start(call, inputs));
  if (place == nullptr) return lost_events_.add(1);
  RecordWriter out(place);
  write_start(out, header, call, inputs);
  log_.publish(out.size());
}

// A mark has the depth that a scope opened here would have, which ties it to the scopes around it
// even on a clock that stands still.
void ThreadLog::write_context_mark(EventType type, std::uint64_t context_id,
                                   std::uint64_t now) noexcept {
  EventHeader header{rich_head(type, header_words), now, now, context_id};
  header.depth = static_cast<std::uint16_t>(open_depth());
  if (type == EventType::context_captured && header.depth == 0) return;
  Word* place = reserve(header_words);
  if (place == nullptr) return lost_events_.add(type == EventType::context_left ? 0 : 1);
  RecordWriter(place).header(header);
  log_.publish(header_words);
}

void ThreadLog::bind_thread(std::uint32_t thread_id, std::atomic<std::uint32_t>& serials) noexcept {
  bound_id_ = thread_id;
  if (identity().id == thread_id) return;
  ThreadIdentity arrival;
  arrival.serial = serials.fetch_add(1, std::memory_order_relaxed) + 1;
  arrival.id = thread_id;
  name_after_calling_thread(arrival);

  store_word(version_, version_ + 1);
  if (serial_ != 0) end_thread();
  set_identity(arrival);
  store_word(version_, version_ + 1);
}

void ThreadLog::end_thread() noexcept {
  // Guards that the thread leaked, or left behind on a fibre.
  PageBuffer left_open;
  copy_open_scopes(left_open);
  for_each_record(left_open, [&](const Event& scope) {
    write_ended(scope.record, scope.end, scope.ending, {});
  });
  for (std::uint32_t slot = 0; slot < table_used_; ++slot) store_word(table_[slot].tag, 0);
  pending_starts_.close_all(EventType::scope);

  const ThreadIdentity thread = identity();
  EventHeader header{rich_head(EventType::thread_ended, thread_record_words)};
  header.id = std::uint64_t{thread.serial} << serial_shift | thread.id;
  header.name_size = thread.name_size;
  Word* place = reserve(thread_record_words);
  if (place == nullptr && log_.published() != thread_began_at_) {
    place = log_.reserve_overdraft(thread_record_words, 0);
  }
  if (place != nullptr) {
    RecordWriter out(place);
    out.text(thread.name());
    out.header(header);
    log_.publish(out.size());
  }
  thread_began_at_ = log_.published();
  keep_depth_ = 0;
}

void ThreadLog::describe_thread(bool exited) noexcept {
  ThreadIdentity thread = identity();
  thread.exited = exited;
  name_after_calling_thread(thread);
  store_word(version_, version_ + 1);
  set_identity(thread);
  store_word(version_, version_ + 1);
}

void ThreadLog::change_thread_id(std::uint32_t thread_id) noexcept {
  ThreadIdentity thread = identity();
  thread.id = thread_id;
  set_identity(thread);
  bound_id_ = 0;
}

void ThreadLog::restart(std::uint32_t thread_id) noexcept {
  log_.clear();
  if (thread_id == 0) return;
  change_thread_id(thread_id);
  keep_depth_ = 0;
  thread_began_at_ = 0;
  pending_starts_.close_all(EventType::async);
  lost_scopes_.clear();
  lost_events_.clear();
  lost_arguments_.clear();
}

void ThreadLog::set_identity(const ThreadIdentity& identity) noexcept {
  serial_ = identity.serial;
  Word words[sizeof identity_ / sizeof(Word)];
  std::memcpy(words, &identity, sizeof words);
  for (std::size_t i = 0; i < std::size(words); ++i) store_word(identity_[i], words[i]);
}

ThreadIdentity ThreadLog::identity() const noexcept {
  Word words[sizeof identity_ / sizeof(Word)];
  std::transform(std::begin(identity_), std::end(identity_), words,
                 [](const Word& word) { return load_word(word); });
  return RECFN_DETAIL_BIT_CAST(ThreadIdentity, words);
}

bool ThreadLog::copy_open_scopes(PageBuffer& out) const noexcept {
  for (std::uint32_t slot = base::load<base::acquire>(table_used_); slot-- != 0;) {
    const OpenScope& open = table_[slot];
    // If the tag lies between two like readings of `begin`, and `begin` between two of the tag,
    // they are of one scope. If not, that scope has ended, and the log has it.
    const Word tag = load_word(open.tag);
    const Word begin = load_word(open.begin);
    if (tag == 0 || (tag & rich_bit) != 0) continue;
    if (load_word(open.tag) != tag || load_word(open.begin) != begin) continue;
    EventHeader header;
    expand_tag(header, tag, begin, begin, compact_weight_);
    header.ending = Ending::unfinished;
    Word* place = out.extend(header_words);
    if (place == nullptr) return false;
    std::memcpy(place, &header, sizeof header);
  }
  return pending_starts_.copy_open(EventType::scope, out);
}

bool ThreadLog::copy_state(Word version, ThreadLogCopy& out) const noexcept {
  out.thread = identity();
  out.compact_weight = compact_weight_;
  out.open.truncate(0);
  out.whole = copy_open_scopes(out.open);
  out.lost = {lost_scopes_.get(), lost_events_.get(), lost_arguments_.get()};
  out.first_loss_at = load_word(first_loss_at_);
  out.log.end = log_.published();
  return version % 2 == 0 && load_word(version_) == version;
}

}  // namespace timeline
RECFN_NAMESPACE_END

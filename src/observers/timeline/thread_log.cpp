#include "observers/timeline/thread_log.hpp"

#include <recfn/thread.hpp>

#include <algorithm>
#include <cstring>

#include "base/atomic_access.hpp"
#include "observers/timeline/thread_log_copy.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {
namespace {

constexpr std::size_t even(std::size_t words) noexcept { return words + words % 2; }

constexpr std::size_t thread_record_words =
    even(header_words + words_for(limits::thread_name_bytes));

// What a start callback knows of an event, measured before there is a place to write it.
class EventStart {
 public:
  RECFN_DETAIL_INLINE EventStart(EventType type, const Call& call, Arguments inputs) noexcept
      : inputs_(inputs) {
    if (call.has_dynamic_name()) name_ = call.name().substr(0, limits::dynamic_name_bytes);
    WordCounter counter;
    const ArgumentsWritten written = write_arguments(inputs, counter);
    truncated = written.truncated;
    words = header_words + words_for(name_.size()) + counter.size();
    header.head = rich_head(type, even(words));
    header.site = call.site_id();
    header.name_size = static_cast<std::uint8_t>(name_.size());
    header.input_count = written.count;
  }

  RECFN_DETAIL_INLINE void write(Word* place) const noexcept {
    WordWriter out(place);
    out.header(header);
    out.bytes(name_.data(), name_.size());
    write_arguments(inputs_, out);
  }

  EventHeader header;
  std::size_t words = 0;
  std::size_t truncated = 0;

 private:
  std::string_view name_;
  Arguments inputs_;
};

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
      usual_ticks_(std::max(std::min(settings.long_ticks, compact_duration_limit), least_ticks_) -
                   least_ticks_),
      log_(budget, settings.ring_bytes),
      compact_weight_(settings.compact_weight),
      pending_starts_(budget) {}

bool ThreadLog::prepare(const Call& call) noexcept {
  if (ready_for(call)) return true;
  const std::uint32_t reach = call.slot() | call.depth();
  if (reach >= table_size) return false;
  std::uint32_t used = 8;
  while (used <= reach) used *= 2;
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

Word* ThreadLog::reserve(std::size_t words) noexcept {
  if (log_.full()) return nullptr;
  Word* place = log_.reserve(words);
  if (place == nullptr) keep_depth_ = open_depth();
  return place;
}

// Without the scopes that were open when the log filled up, the kept ones would lose their parents.
Word* ThreadLog::reserve_scope(std::size_t words, std::uint32_t depth) noexcept {
  if (Word* place = reserve(words)) return place;
  if (depth >= keep_depth_) return nullptr;
  keep_depth_ = depth;
  return log_.reserve_overdraft(words, thread_record_words);
}

void ThreadLog::lose_scope() noexcept {
  if (lost_scopes_.get() == 0) store_word(first_loss_at_, log_.published());
  lost_scopes_.add(1);
}

// `start` is the name and the inputs.
RECFN_DETAIL_INLINE void ThreadLog::write_ended(EventHeader header, const Word* start,
                                                std::size_t start_words,
                                                const ScopeResults& results) noexcept {
  const auto [outputs, amounts] = results;
  WordCounter counter;
  const ArgumentsWritten written = write_arguments(outputs, counter);
  const std::size_t words =
      even(header_words + start_words + counter.size() + (amounts != nullptr ? amount_words : 0));
  const EventType type = header.type();
  Word* place = type == EventType::scope ? reserve_scope(words, header.depth) : reserve(words);
  if (place == nullptr) return lose_scope();
  header.head = rich_head(type, words);
  header.output_count = written.count;
  if (amounts != nullptr) {
    header.id = 1;
    WordWriter(place + words - amount_words).words(amounts->data() + 1, amount_words);
  }
  WordWriter out(place);
  out.header(header);
  out.words(start, start_words);
  write_arguments(outputs, out);
  log_.publish(words);
  lost_arguments_.add(written.truncated);
}

void ThreadLog::close_compact(OpenScope& open, const ScopeResults& results, Ending ending,
                              std::uint64_t now) noexcept {
  if (is_too_short(open.begin, now)) return store_word(open.tag, 0);
  const std::uint64_t duration = now - open.begin;
  if (!results.outputs.empty() || results.amounts != nullptr || ending != Ending::usual ||
      duration >= compact_duration_limit) {
    EventHeader header = expand_compact(open.tag, open.begin, compact_weight_);
    header.end = now;
    header.ending = ending;
    write_ended(header, nullptr, 0, results);
  } else if (Word* place = reserve_scope(2, depth_of(open.tag))) {
    store_word(place[0], duration << 32 | open.tag);
    store_word(place[1], open.begin);
    log_.publish(2);
  } else {
    lose_scope();
  }
  store_word(open.tag, 0);
}

PendingStart* ThreadLog::write_pending(const Call& call, float weight, Arguments inputs) noexcept {
  const bool async = call.kind() == Kind::async;
  EventStart start(async ? EventType::async : EventType::scope, call, inputs);
  PendingStart* pending = pending_starts_.take(even(start.words));
  if (pending == nullptr) {
    lose_scope();
    return nullptr;
  }
  start.header.ending = Ending::unfinished;
  start.header.weight = weight;
  if (async) {
    start.header.id = std::uint64_t{serial_} << serial_shift | ++async_count_;
  } else {
    start.header.depth = static_cast<std::uint16_t>(call.depth());
    start.header.slot = static_cast<std::uint16_t>(call.slot());
    if (prepare(call)) {
      store_word(table_[call.slot()].tag, rich_bit | compact_tag(call.site_id(), call.depth()));
    }
  }
  start.write(pending->words());
  pending->used_words = static_cast<std::uint32_t>(start.words);
  if (start.truncated != 0) lost_arguments_.add(start.truncated);
  return pending;
}

void ThreadLog::open_pending(PendingStart& pending, std::uint64_t now) noexcept {
  store_word(pending.words()[begin_word], now);
  pending.open();
}

void ThreadLog::close_pending(PendingStart& pending, const ScopeResults& results, Ending ending,
                              std::uint64_t now) noexcept {
  EventHeader header;
  std::memcpy(static_cast<void*>(&header), pending.words(), sizeof header);
  header.end = now;
  header.ending = ending;
  if (!is_too_short(header.begin, now)) {
    write_ended(header, pending.words() + header_words, pending.used_words - header_words, results);
  }
  if (header.type() == EventType::scope && header.slot < table_used_) {
    store_word(table_[header.slot].tag, 0);
  }
  pending_starts_.give_back(&pending);
}

void ThreadLog::write_point(const Call& call, Arguments inputs, std::uint64_t now) noexcept {
  const bool counter = call.kind() == Kind::counter;
  EventStart start(counter ? EventType::counter : EventType::instant, call,
                   counter ? Arguments() : inputs);
  start.header.begin = start.header.end = now;
  if (counter && !call.inputs().empty()) {
    start.header.id = RECFN_DETAIL_BIT_CAST(std::uint64_t, call.inputs()[0].value.as_double());
  }
  Word* place = reserve(even(start.words));
  if (place == nullptr) return lost_events_.add(1);
  start.write(place);
  log_.publish(even(start.words));
  lost_arguments_.add(start.truncated);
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
  WordWriter(place).header(header);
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
    write_ended(scope, scope.record + header_words, record_words(scope.head) - header_words, {});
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
    WordWriter out(place);
    out.header(header);
    out.bytes(thread.name_bytes, thread.name_size);
    log_.publish(thread_record_words);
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
  WordWriter(identity_).bytes(&identity, sizeof identity);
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
    EventHeader header = expand_compact(tag, begin, compact_weight_);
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

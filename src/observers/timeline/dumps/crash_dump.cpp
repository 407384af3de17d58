#include "observers/timeline/dumps/crash_dump.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <tuple>

#include "base/cancellation_shield.hpp"
#include "observers/timeline/dumps/dumper.hpp"
#include "platform/process.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace dumps {

using timeline::Event;
using timeline::EventType;
using timeline::Word;

/// An event of the thread that is being written.
struct CrashDump::Slice {
  static constexpr std::uint32_t none = 0xFFFFFFFF;

  const Word* record;
  std::int64_t begin;
  std::int64_t end;
  std::uint32_t parent;
  std::uint16_t depth;
  bool is_scope;
  bool unfinished;
};

namespace {

// Viewers drop what is nested a few hundred deep, and after a stack overflow that would be the very
// scope that ran. So of the open scopes, this many are kept at each end.
constexpr std::size_t open_scopes_at_each_end = 100;
// No further thread is begun after this, so that the file is whole before platform::longest_crash.
constexpr std::chrono::seconds time_for_threads{2};

// While a thread is at a dump, and then in the host's own handler, the others run on. They must not
// get to exit in time that they would not have had.
std::atomic<std::uint64_t> crashed_thread{0};
std::atomic<std::chrono::nanoseconds> exit_held_until{};

std::uint64_t this_thread_of_process() noexcept {
  return std::uint64_t{platform::process_id()} << 32 | platform::thread_id();
}

void wait_for_crashed_thread() {
  const std::uint64_t crashed = crashed_thread.load();
  if (crashed >> 32 != platform::process_id() || crashed == this_thread_of_process()) return;
  while (platform::monotonic_time() < exit_held_until.load())
    platform::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace

CrashDump::CrashDump(const timeline::TimelineObserver& recording, const DumpPath& path,
                     std::size_t dump_size)
    : recording_(recording), path_(path), dump_size_(dump_size) {
  [[maybe_unused]] static const int registered = std::atexit(&wait_for_crashed_thread);
  const std::size_t ring_words = recording.settings().ring_bytes / sizeof(Word);
  constexpr std::size_t open_scopes = 4096;
  if (!copy_.log.ring.reserve(ring_words) ||
      !copy_.open.reserve(open_scopes * timeline::header_words) ||
      !open_async_.reserve(open_scopes * timeline::header_words) ||
      !slices_.reserve((ring_words + open_scopes) * sizeof(Slice) / sizeof(Word))) {
    throw std::bad_alloc();
  }
}

void CrashDump::write(int signal, bool fatal) noexcept {
  const std::uint32_t process = platform::process_id();
  if (begun_in_.exchange(process) != process || (fatal && finished_in_.load() == process)) {
    const std::chrono::nanoseconds began = platform::monotonic_time();
    exit_held_until.store(began + platform::longest_crash);
    crashed_thread.store(this_thread_of_process());
    process_id_ = process;
    write_file(signal);
    finished_in_.store(process);
    exit_held_until.store(platform::monotonic_time() + std::chrono::seconds(1));
  }
  const std::chrono::nanoseconds deadline = platform::monotonic_time() + platform::longest_crash;
  while (!fatal && finished_in_.load() != process && platform::monotonic_time() < deadline) {
    platform::sleep_for(std::chrono::milliseconds(1));
  }
}

void CrashDump::write_file(int signal) noexcept {
  const base::CancellationShield shield;
  const std::chrono::nanoseconds deadline = platform::monotonic_time() + time_for_threads;
  reason_.clear();
  const auto complain = [&] {
    reason_.clear();
    platform::write_error_line((reason_ << "cannot write the dump " << file_name_.view()).view());
  };
  const auto opens = [&](bool with_pid) {
    path_.for_crash(with_pid, file_name_);
    return json_.open(file_name_.c_str(), made_at_);
  };
  if (!opens(false) && !opens(true)) return path_.for_crash(false, file_name_), complain();

  // Timed backwards from now, so that the latest events are right whatever the counter did before.
  const platform::Clock& clock = recording_.clock();
  const platform::ClockPoint began = recording_.began();
  const platform::ClockPoint now = clock.point();
  const platform::TickScale whole = clock.scale(began, now);
  const double ticks = static_cast<double>(whole.duration().count()) / whole.period();
  scale_ = clock.scale({now.ticks - static_cast<std::uint64_t>(ticks), began.time}, now);

  (reason_ << "crash: ").add_signal(signal);
  lost_ = recording_.losses();
  left_out_ = threads_left_out_ = 0;
  throttled_ = false;
  first_event_ = true;
  json_.raw("[");
  write_label("process_name", process_id_, "name", platform::process_name());
  if (!recording_.measures().empty()) {
    ShortText<200> label;
    label << model::measures_label;
    for (const Measure measure : recording_.measures())
      label << " " << model::all_measures[static_cast<std::size_t>(measure)].key;
    write_label("process_labels", process_id_, "labels", label.view());
  }

  // The thread that crashed comes first, in case the process is killed before the rest.
  const std::uint32_t crashed = platform::thread_id();
  const timeline::ThreadLog* own = recording_.own_thread_log();
  if (own != nullptr) write_thread_log(*own, timeline::all_words);
  const std::uint64_t share = recording_.share_of_each_ring(dump_size_, own);
  cut_ = share != timeline::all_words;
  recording_.for_each_thread_log([&](const timeline::ThreadLog& thread_log) {
    if (&thread_log == own) return;
    if (platform::monotonic_time() < deadline) return write_thread_log(thread_log, share);
    ++threads_left_out_;
  });
  start_event("i", crashed).raw(R"(,"s":"t","ts":)").microseconds(scale_.duration().count());
  json_.raw(R"(,"cat":"recfn","name":)").string(reason_.view()).raw("}");
  note_losses();
  write_label("process_labels", process_id_, "labels", reason_.view());
  json_.raw("\n]\n");
  if (!json_.close()) return complain();
  ShortText<600> line;
  platform::write_error_line(
      (line << "wrote " << file_name_.view() << " (" << reason_.view() << ")").view());
}

void CrashDump::note_losses() noexcept {
  if (lost_.scopes != 0) reason_ << ", scopes dropped: " << lost_.scopes;
  if (lost_.events != 0) reason_ << ", other events dropped: " << lost_.events;
  if (lost_.arguments != 0) reason_ << ", arguments dropped: " << lost_.arguments;
  if (left_out_ != 0) reason_ << ", open scopes left out: " << left_out_;
  if (threads_left_out_ != 0)
    reason_ << ", threads left out for lack of time: " << threads_left_out_;
  if (cut_) reason_ << ", " << cut_to_dump_size;
  if (throttled_) reason_ << ", throttled by the overhead budget";
  const timeline::TimelineObserver::Settings& settings = recording_.settings();
  if (settings.sampling < 1) reason_ << ", sampled by call: parents may be missing";
  if (settings.min_duration.count() > 0)
    reason_ << ", left out: scopes shorter than " << settings.min_duration;
}

void CrashDump::write_thread_log(const timeline::ThreadLog& thread_log,
                                 std::uint64_t most_words) noexcept {
  copy_.read(thread_log, recording_.clock(), timeline::ThreadLogCopy::Patience::none, most_words);
  lost_.scopes += copy_.lost.scopes;
  lost_.events += copy_.lost.events;
  lost_.arguments += copy_.lost.arguments;
  copy_.for_each_event([&](const Event& event) {
    if (event.type() != EventType::thread_ended) return hold(event);
    write_thread(static_cast<std::uint32_t>(event.id), event.dynamic_name(), false);
  });
  open_async_.truncate(0);
  thread_log.pending_starts().copy_open(EventType::async, open_async_);
  for_each_record(open_async_, [&](const Event& event) { hold(event); });

  char buffer[16];
  const timeline::ThreadIdentity& thread = copy_.thread;
  write_thread(thread.id, present_name(thread, buffer), &thread_log == recording_.own_thread_log());
}

void CrashDump::hold(const Event& event) noexcept {
  if (event.type() >= EventType::context_captured) return;
  throttled_ = throttled_ || recording_.history_of(event.site).throttled;
  Word* place = slices_.extend(sizeof(Slice) / sizeof(Word));
  if (place == nullptr) {
    ++(event.type() <= EventType::async ? lost_.scopes : lost_.events);
    return;
  }
  const std::int64_t begin = scale_.since_origin(event.begin).count();
  const auto end = event.unfinished() ? scale_.duration() : scale_.since_origin(event.end);
  new (place) Slice{event.record,      begin,       std::max<std::int64_t>(begin, end.count()),
                    Slice::none,       event.depth, event.type() == EventType::scope,
                    event.unfinished()};
}

void CrashDump::write_thread(std::uint32_t id, std::string_view name, bool crashed) noexcept {
  auto* const slices = reinterpret_cast<Slice*>(slices_.data());
  Slice* end = slices + slices_.size() * sizeof(Word) / sizeof(Slice);
  slices_.truncate(0);
  if (slices == end) return;
  write_label("thread_name", id, "name", name);
  std::sort(slices, end, [](const Slice& a, const Slice& b) {
    return std::tie(a.begin, a.depth, a.end, a.record) <
           std::tie(b.begin, b.depth, b.end, b.record);
  });

  const auto is_open = [](const Slice& slice) { return slice.is_scope && slice.unfinished; };
  const auto open_count = static_cast<std::size_t>(std::count_if(slices, end, is_open));
  std::size_t rank = 0;
  Slice* kept = slices;
  for (const Slice* slice = slices; slice != end; ++slice) {
    if (is_open(*slice)) ++rank;
    if (rank > open_scopes_at_each_end && rank + open_scopes_at_each_end <= open_count &&
        is_open(*slice)) {
      ++left_out_;
      continue;
    }
    if (crashed && is_open(*slice) && rank == open_count) {
      reason_ << " in " << Event(slice->record).name().substr(0, limits::dynamic_name_bytes);
    }
    *kept++ = *slice;
  }
  end = kept;

  // Viewers draw the right tree only if scopes nest, and no two edges on a thread share a time.
  std::uint32_t top = Slice::none;
  std::int64_t last_edge = -1;
  const auto place_edge = [&](std::int64_t& time) {
    last_edge = time = std::max(time, last_edge + 1);
  };
  const auto close_top = [&] {
    place_edge(slices[top].end);
    top = slices[top].parent;
  };
  for (Slice* slice = slices; slice != end; ++slice) {
    if (!slice->is_scope) continue;
    while (top != Slice::none && slices[top].end <= slice->begin &&
           (slices[top].depth >= slice->depth || slices[top].end < slice->end)) {
      close_top();
    }
    place_edge(slice->begin);
    slice->parent = std::exchange(top, static_cast<std::uint32_t>(slice - slices));
  }
  while (top != Slice::none) close_top();

  for (const Slice* slice = slices; slice != end; ++slice) write_event(*slice, id);
}

void CrashDump::write_event(const Slice& slice, std::uint32_t thread) noexcept {
  const Event event(slice.record, copy_.compact_weight);
  const auto start = [&](std::string_view phase, std::int64_t time) -> CrashJson& {
    start_event(phase, thread).raw(R"(,"ts":)").microseconds(time);
    json_.raw(R"(,"name":)").string(event.name());
    return json_.raw(R"(,"cat":)").string(site_info(event.site).category);
  };
  if (event.type() == EventType::counter) {
    start("C", slice.begin).raw(R"(,"args":{"value":)");
    json_.value(RECFN_DETAIL_BIT_CAST(double, event.id)).raw("}}");
  } else if (event.type() == EventType::instant) {
    start("i", slice.begin).raw(R"(,"s":"t")");
    write_details(event, false);
  } else if (event.type() == EventType::scope) {
    start("X", slice.begin).raw(R"(,"dur":)").microseconds(slice.end - slice.begin);
    write_details(event, slice.unfinished);
  } else {
    ShortText<24> id;
    id << "0x" << event.id;
    start("b", slice.begin).raw(R"(,"id":)").string(id.view());
    write_details(event, slice.unfinished);
    start("e", slice.end).raw(R"(,"id":)").string(id.view()).raw("}");
  }
}

void CrashDump::write_details(const Event& event, bool unfinished) noexcept {
  bool any = false;
  const auto add = [&](std::string_view key, const Value& value) {
    json_.raw(std::exchange(any, true) ? "," : R"(,"args":{)");
    json_.string(key.empty() ? "(unnamed)" : key).raw(":").value(value);
  };
  if (const int count = event.input_count + event.output_count; count != 0) {
    const Word* next = event.arguments();
    for (int i = 0; i < count; ++i) {
      const Argument argument = timeline::read_argument(next);
      add(argument.key, argument.value);
    }
  }
  if (unfinished) add("unfinished", true);
  if (event.ending == timeline::Ending::exception) add("exception", true);
  // Names cannot be compared here, so a function's place stands in for its qualified name.
  if (const SiteInfo& site = site_info(event.site); site.named_by_function) {
    ShortText<100> place;
    add("at", (place << base::file_name_of(site.location.file) << ":"
                     << std::uint64_t{site.location.line})
                  .view());
  }
  if (event.weight > 1) add("sample_weight", event.weight);
  if (event.type() == EventType::scope && !unfinished) {
    const auto time = scale_.between(event.begin, event.end);
    model::Amounts amounts = event.amounts(static_cast<std::uint64_t>(time.count()));
    amounts.split_wall_time();
    for (const Measure measure : recording_.measures())
      add(model::all_measures[static_cast<std::size_t>(measure)].key, amounts.of(measure));
  }
  json_.raw(any ? "}}" : "}");
}

void CrashDump::write_label(std::string_view kind, std::uint32_t thread, std::string_view key,
                            std::string_view text) noexcept {
  start_event("M", thread).raw(R"(,"name":)").string(kind);
  json_.raw(R"(,"args":{)").string(key).raw(":").string(text).raw("}}");
}

CrashJson& CrashDump::start_event(std::string_view phase, std::uint32_t thread) noexcept {
  json_.flush_if_filling();
  json_.raw(std::exchange(first_event_, false) ? "\n" : ",\n").raw(R"({"ph":)").string(phase);
  return json_.raw(R"(,"pid":)").number(process_id_).raw(R"(,"tid":)").number(thread);
}

}  // namespace dumps
RECFN_NAMESPACE_END

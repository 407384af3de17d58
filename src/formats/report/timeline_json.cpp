#include "formats/report/timeline_json.hpp"

#include "base/utf8.hpp"
#include "formats/report/call_filter.hpp"
#include "formats/report/json_list.hpp"
#include "formats/report/merged_calls.hpp"
#include "model/input_text.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats::report {
namespace {

/// Each thread has two tracks: its synchronous scopes, and the async scopes that it began.
class TrackWriter {
 public:
  TrackWriter(const Trace& trace, const RowIndex& rows)
      : trace_(trace),
        rows_(rows),
        filter_(trace, rows),
        calls_(2 * (trace.threads.size() + 1)),
        merged_(calls_.size()),
        site_numbers_(2 * (trace.sites.size() + 1), Trace::none) {}

  std::string run() && {
    for (std::size_t thread = 0; thread < trace_.threads.size(); ++thread) {
      const std::vector<Trace::Scope>& scopes = trace_.threads[thread].scopes;
      std::vector<std::size_t> open;
      for (std::size_t index = 0; index < scopes.size(); ++index) {
        while (!open.empty() && open.back() != scopes[index].parent) open.pop_back();
        add(scopes[index], thread, false, std::min(open.size(), levels - 1));
        open.push_back(index);
      }
    }
    for (const Trace::AsyncScope& scope : trace_.async_scopes) {
      add(scope, model::thread_slot(trace_, scope.begin_thread), true, 0);
    }

    std::string out = "{\"threshold_ns\":" + std::to_string(filter_.threshold()) +
                      ",\"slowest_of_a_row\":" + std::to_string(CallFilter::slowest_of_a_row) +
                      ",\"levels\":" + std::to_string(levels) + ",\"sites\":[" + sites_ +
                      "],\"tracks\":[";
    for (std::size_t track = 0; track < calls_.size(); ++track) append_track(out, track);
    return out + "]}";
  }

 private:
  /// Deeper scopes share the last level.
  static constexpr std::size_t levels = 64;
  static constexpr std::size_t longest_values = 300;

  /// A call is `[level, begin, duration, site]`, and then, if there is more to say,
  /// `unfinished, exception, inputs, outputs`.
  template <class AnyScope>
  void add(const AnyScope& scope, std::size_t thread, bool async, std::size_t level) {
    const std::size_t track = 2 * thread + (async ? 1 : 0);
    const std::int64_t begin = model::checked_time(scope.begin);
    const std::int64_t duration = model::checked_time(scope.duration);
    if (!filter_.keeps(rows_.row_of(scope.site, async), duration)) {
      merged_.add(track, level, begin, duration);
      return;
    }
    std::string& out = next_item(calls_[track]) += '[';
    append_items(out, level, begin, duration, site_number(scope.site, async));
    const Trace::Arguments* arguments = model::arguments_at(trace_, scope.arguments);
    if (arguments != nullptr && arguments->inputs.empty() && arguments->outputs.empty() &&
        !arguments->amounts.empty())
      arguments = nullptr;
    if (arguments != nullptr || scope.unfinished || scope.exception) {
      append_items(out, scope.unfinished ? 1 : 0, scope.exception ? 1 : 0);
    }
    if (arguments != nullptr) {
      append_values(out, arguments->inputs);
      append_values(out, arguments->outputs);
    }
    out += ']';
  }

  static void append_values(std::string& out, const std::vector<Trace::Argument>& values) {
    std::string text;
    model::append_inputs(text, values);
    if (text.size() > longest_values) {
      text.resize(base::cut_text(text, longest_values).size());
      text += "\xE2\x80\xA6";  // an ellipsis
    }
    base::append_json_string(next_item(out), text);
  }

  /// The site's place in the list of `[row, file, line]`, to which its first use adds it.
  std::uint32_t site_number(std::uint32_t site, bool async) {
    std::uint32_t& number = site_numbers_[2 * model::site_slot(trace_, site) + (async ? 1 : 0)];
    if (number != Trace::none) return number;
    const Trace::Site& place = model::site_at(trace_, site);
    rows_.append_reference(next_item(sites_) += '[', site, async);
    base::append_json_string(next_item(sites_), place.file);
    append_items(sites_, place.line);
    sites_ += ']';
    return number = site_count_++;
  }

  void append_track(std::string& out, std::size_t track) const {
    std::string blocks;
    merged_.append_blocks(blocks, track);
    if (calls_[track].empty() && blocks.empty()) return;
    next_item(out) += "\n{\"thread\":";
    base::append_json_string(out, thread_title(track / 2));
    out += track % 2 == 0 ? ",\"async\":false" : ",\"async\":true";
    out.append(",\"calls\":[").append(calls_[track]);
    out.append("],\"blocks\":[").append(blocks).append("]}");
  }

  std::string thread_title(std::size_t slot) const {
    if (slot == trace_.threads.size()) return model::unknown_name;
    const Trace::Thread& thread = trace_.threads[slot];
    return (thread.name.empty() ? "thread" : thread.name) + " (" + std::to_string(thread.id) + ")";
  }

  const Trace& trace_;
  const RowIndex& rows_;
  CallFilter filter_;
  std::vector<std::string> calls_;  // by track
  MergedCalls merged_;
  std::vector<std::uint32_t> site_numbers_;
  std::uint32_t site_count_ = 0;
  std::string sites_;
};

}  // namespace

std::string timeline_json(const Trace& trace, const RowIndex& rows) {
  return TrackWriter(trace, rows).run();
}

}  // namespace formats::report
RECFN_NAMESPACE_END

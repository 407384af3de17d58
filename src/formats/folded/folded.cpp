// Folded stacks, the input of flame graph tools: `root;child;leaf N`, with self time in ns.
#include <algorithm>

#include "base/text.hpp"
#include "formats/listing.hpp"
#include "formats/timeline.hpp"
#include "formats/writers.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

/// Every line repeats its whole path, so the size of the file grows with the square of the depth.
constexpr std::size_t deepest_folded_stack = 1024;

/// The format has no escapes. Readers trim lines, and some take a leading # for a comment.
std::string frame_name(std::string_view name) {
  std::string frame = base::printable(name);
  std::replace(frame.begin(), frame.end(), ';', ':');
  if (frame.find_first_not_of(' ') == std::string::npos) return "(unnamed)";
  if (frame.front() == ' ' || frame.front() == '#') frame.insert(0, 1, '_');
  // flamegraph.pl takes a last word that is a number for a count, and _[k] and the like for a
  // colour.
  const std::size_t before_number = frame.find_last_not_of("0123456789.");
  if (before_number != frame.npos && before_number + 1 < frame.size() &&
      frame[before_number] == ' ')
    frame[before_number] = '_';
  if (frame.size() >= 4 && frame.back() == ']' && frame.compare(frame.size() - 4, 2, "_[") == 0)
    frame += '_';
  return frame;
}

void write_stack(Output& out, std::string_view path, std::chrono::nanoseconds time) {
  out << path << " " << std::to_string(time.count()) << "\n";
}

void write_stacks(const Summary& summary, Output& out) {
  TableOptions by_name;
  by_name.sort_by = SortBy::name;
  std::vector<std::chrono::nanoseconds> in_children(summary.tree.size());
  for (const CallNode& node : summary.tree) {
    if (node.parent != CallNode::none)
      in_children[node.parent] += std::chrono::nanoseconds(std::min<std::int64_t>(
          model::checked_time(node.total), model::longest_time - in_children[node.parent].count()));
  }
  std::string path;
  std::vector<std::size_t> path_sizes{0};  // by depth: the size of the ancestors' part
  for (const auto& [node, depth, parent] : list_tree(summary, by_name)) {
    if (depth >= deepest_folded_stack) continue;
    path_sizes.resize(depth + 1);
    path.resize(path_sizes.back());
    if (depth != 0) path += ';';
    path += frame_name(node->name);
    path_sizes.push_back(path.size());
    if (depth + 1 == deepest_folded_stack) {
      write_stack(out, path, node->total);
    } else if (node->self) {
      write_stack(out, path, *node->self);
    } else {
      const auto known = in_children[static_cast<std::size_t>(node - summary.tree.data())];
      write_stack(out, path + ";(self or lost scopes)", node->total - std::min(node->total, known));
    }
  }
}

}  // namespace

void write_folded(const Trace& trace, Output& out) {
  const Summary summary = summarize(trace);
  write_stacks(summary, out);
  if (trace.parents_hidden) {
    for (const ScopeStats& row : summary.rows) {
      if (!row.async) write_stack(out, "(callers unknown);" + frame_name(row.name), row.total);
    }
  }
  // With no comments in the format, a frame of no width is the only place for a notice.
  std::vector<std::string> remarks = notices(trace);
  if (std::any_of(summary.rows.begin(), summary.rows.end(),
                  [](const ScopeStats& row) { return row.estimated; })) {
    remarks.emplace_back("estimated from sampled calls");
  }
  for (const std::string& notice : remarks) {
    write_stack(out, frame_name("(" + notice + ")"), {});
  }
}

}  // namespace formats
RECFN_NAMESPACE_END

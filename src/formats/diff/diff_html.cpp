// A Diff as one page. The flame graph is laid out here, and the page's script only zooms it.
#include "formats/diff/diff_tables.hpp"
#include "formats/table/grid.hpp"
#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

constexpr const char* diff_page_head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>recfn diff</title>
<style>
:root { color-scheme: light dark; --page: #fff; --text: #1c2128; --faint: #59636e; --box: #e4e7eb;
        --gain: #b42318; --loss: #175cd3 }
@media (prefers-color-scheme: dark) {
  :root { --page: #14171c; --text: #e6e9ee; --faint: #9aa4b1; --box: #323842;
          --gain: #ff8f85; --loss: #84b6ff }
}
body { margin: 24px; font: 14px/1.5 system-ui, sans-serif; background: var(--page);
       color: var(--text) }
h1 { font-size: 20px }
p { margin: 4px 0; color: var(--faint) }
#flame { position: relative; margin: 16px 0; overflow: hidden }
#flame button { position: absolute; height: 23px; padding: 0; border: 0; font: inherit;
  color: inherit; text-align: left; text-indent: 6px; white-space: pre; overflow: hidden;
  text-overflow: ellipsis; cursor: pointer; box-shadow: inset -1px 0 var(--page);
  background: linear-gradient(var(--tint), var(--tint)), var(--box) }
#table { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; min-width: 100% }
th, td { padding: 4px 10px; text-align: right; white-space: nowrap;
         border-bottom: 1px solid var(--box) }
tr > :nth-child(-n+2) { text-align: left }
td:first-child { white-space: pre-wrap; overflow-wrap: anywhere; min-width: 12em }
.gain > :nth-child(n+2):nth-child(-n+4) { color: var(--gain) }
.loss > :nth-child(n+2):nth-child(-n+4) { color: var(--loss) }
</style>
<h1>What changed</h1>
)";

constexpr const char* diff_page_script = R"(<script>
const boxes = [...document.querySelectorAll("#flame button")].map(box =>
  ({box, left: parseFloat(box.style.left), width: parseFloat(box.style.width)}));
function zoom(to) {
  for (const {box, left, width} of boxes) {
    const from = Math.max(0, (left - to.left) / to.width);
    const until = Math.min(1, (left + width - to.left) / to.width);
    box.hidden = until - from < 1e-4;
    box.style.left = 100 * from + "%";
    box.style.width = 100 * (until - from) + "%";
  }
}
for (const each of boxes) each.box.addEventListener("click", () => zoom(each));
addEventListener("keydown", event => event.key === "Escape" && boxes.length && zoom(boxes[0]));
</script>
</html>
)";

std::string as_html_text(std::string_view printable) {
  std::string out;
  for (const char byte : printable) {
    if (std::string_view("&<>\"'").find(byte) == std::string_view::npos) {
      out += byte;
    } else {
      out += fmt::format("&#{};", static_cast<int>(byte));
    }
  }
  return out;
}

class DiffFlame {
 public:
  explicit DiffFlame(const std::vector<NodeDiff>& tree) : tree_(tree), boxes_(tree.size() + 1) {
    all_.name = "all";
    // A box is as wide as the longer of its two times, so that what vanished has one too.
    for (std::size_t i = tree.size(); i-- > 0;) {
      const std::chrono::nanoseconds longer = std::max(tree[i].before, tree[i].after);
      boxes_[i].width = std::max(boxes_[i].width, static_cast<double>(model::checked_time(longer)));
      boxes_[parent_of(i)].width += boxes_[i].width;
      if (parent_of(i) != tree.size()) continue;
      all_.before = std::chrono::nanoseconds(model::checked_time(all_.before) +
                                             model::checked_time(tree[i].before));
      all_.after = std::chrono::nanoseconds(model::checked_time(all_.after) +
                                            model::checked_time(tree[i].after));
      all_.calls_before += tree[i].calls_before;
      all_.calls_after += tree[i].calls_after;
    }
    for (std::size_t i = 0; i < tree.size(); ++i) {
      Box& parent = boxes_[parent_of(i)];
      boxes_[i].depth = parent.depth + 1;
      boxes_[i].left = parent.left + parent.used;
      parent.used += boxes_[i].width;
    }
  }

  std::string render() const {
    const double whole = boxes_.back().width;
    if (!(whole > 0)) return "<p>There is no flame graph, since a run has no call tree.</p>\n";
    std::string buttons = button(all_, boxes_.back());
    std::size_t deepest = 0;
    std::size_t left_out = 0;
    for (std::size_t i = 0; i < tree_.size(); ++i) {
      if (boxes_[i].width < whole / 10'000) {
        ++left_out;
        continue;
      }
      buttons += button(tree_[i], boxes_[i]);
      deepest = std::max(deepest, boxes_[i].depth);
    }
    return fmt::format(
        "<p>Red paths gained time and blue ones lost it. A box is as wide as the longer of its two "
        "times. Click one to zoom, and the top one to go back.{}</p>\n"
        "<div id=\"flame\" style=\"height:{}px\">\n{}</div>\n",
        left_out == 0 ? "" : " " + counted(left_out, "path") + " under 0.01% not drawn.",
        (deepest + 1) * row_height, buttons);
  }

 private:
  static constexpr std::size_t row_height = 24;

  struct Box {
    double left = 0;
    double width = 0;
    double used = 0;
    std::size_t depth = 0;
  };

  std::size_t parent_of(std::size_t i) const {
    return tree_[i].parent < i ? tree_[i].parent : tree_.size();
  }

  std::string button(const NodeDiff& node, const Box& box) const {
    const std::chrono::nanoseconds change(model::checked_time(node.after) -
                                          model::checked_time(node.before));
    const double share = std::abs(static_cast<double>(change.count())) / box.width;
    const double percent = 100 / boxes_.back().width;
    return fmt::format(
        "<button style=\"left:{0:.7f}%;width:{1:.7f}%;top:{2}px;--tint:rgba({3},{4:.2f})\" "
        "title=\"{5}&#10;{7} to {8}&#10;{9} to {10} calls\">{5}  {6}</button>\n",
        box.left * percent, box.width * percent, box.depth * row_height,
        change.count() > 0 ? "235,60,45" : "40,120,245", 0.7 * std::sqrt(share),
        as_html_text(base::printable(node.name)), signed_time(change), readable_time(node.before),
        readable_time(node.after), call_count(node.calls_before), call_count(node.calls_after));
  }

  const std::vector<NodeDiff>& tree_;
  std::vector<Box> boxes_;  // The last is that of `all_`.
  NodeDiff all_;
};

}  // namespace
}  // namespace formats

std::string to_html(const Diff& diff, const DiffTableOptions& options) {
  using namespace formats;
  const std::size_t shown = rows_to_show(diff, options);
  std::string out = diff_page_head;
  for (const std::string& note : diff_notes(diff, shown)) out += "<p>" + note + "</p>\n";
  out += DiffFlame(diff.tree).render() + "<div id=\"table\"><table>\n<tr>";
  const auto measures = diff_measures(diff);
  for (const std::string& title : diff_titles(measures)) out += "<th>" + title + "</th>";
  out += "</tr>\n";
  for (std::size_t i = 0; i < shown; ++i) {
    const int direction = direction_of(diff.rows[i]);
    out += direction > 0 ? "<tr class=\"gain\">" : direction < 0 ? "<tr class=\"loss\">" : "<tr>";
    for (const std::string& cell : diff_cells(diff.rows[i], measures))
      out += "<td>" + as_html_text(cell) + "</td>";
    out += "</tr>\n";
  }
  return out + "</table></div>\n" + diff_page_script;
}

RECFN_NAMESPACE_END

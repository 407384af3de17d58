// A report as a picture: each interval is a bar on one logarithmic axis.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/xml.hpp"
#include "compare/report.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {
namespace {

constexpr int edge = 16;
constexpr int bars_width = 420;
constexpr int figures_width = 290;
constexpr int row_height = 22;
constexpr int letter_width = 8;  // of the monospace font, rounded up

class ChangeAxis {
 public:
  ChangeAxis(const Report& report, int left) : left_(left) {
    high_ = 1.5 * std::log1p(report.verdicts.same_margin);
    low_ = -high_;
    for (const Result& result : report.results) {
      const Interval<double>& change = result.finding.log_ratio;
      // One wide, inconclusive interval would flatten all others, so it is cut off at the edge.
      const bool is_decided = result.finding.verdict != Verdict::inconclusive;
      for (const double value : {change.estimate, change.low, change.high}) {
        if (!std::isfinite(value) || (!is_decided && value != change.estimate)) continue;
        low_ = std::min(low_, 1.05 * value);
        high_ = std::max(high_, 1.05 * value);
      }
    }
  }

  double x(double log_ratio) const {
    return left_ + bars_width * (std::clamp(log_ratio, low_, high_) - low_) / (high_ - low_);
  }

  // Round percentages, going out from zero, that leave room for their labels.
  std::vector<double> ticks() const {
    std::vector<double> found{0};
    for (const double sign : {-1, 1}) {
      double last = 0;
      for (int power = -3; power < 6; ++power) {
        for (const double factor : {1, 2, 5}) {
          const double share = sign * factor * std::pow(10.0, power);
          const double tick = share > -1 ? std::log1p(share) : -HUGE_VAL;
          if (tick >= low_ && tick <= high_ && std::abs(x(tick) - x(last)) >= 56)
            found.push_back(last = tick);
        }
      }
    }
    return found;
  }

 private:
  int left_;
  double low_;
  double high_;
};

std::string svg_text(double x, int y, std::string_view text, std::string_view attributes = "") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{}\"{}>{}</text>\n", x, y, attributes,
                     base::xml_text(text));
}

std::string svg_row(const Result& result, const ChangeAxis& axis, int y) {
  const Verdict verdict = result.finding.verdict;
  const char* color = verdict == Verdict::slower   ? "#d55e00"
                      : verdict == Verdict::faster ? "#009e73"
                      : verdict == Verdict::same   ? "#0072b2"
                                                   : "#777";
  std::string svg = svg_text(edge, y + 4, base::printable(result.name)) +
                    svg_text(axis.x(HUGE_VAL) + edge, y + 4,
                             fmt::format("{} {}", to_string(verdict), change_of(result)),
                             fmt::format(" fill=\"{}\"", color));
  if (result.launches == 0) return svg;
  const Interval<double>& change = result.finding.log_ratio;
  return svg + fmt::format(
                   "<path stroke=\"{0}\" stroke-width=\"3\" d=\"M{1:.1f} {2}H{3:.1f}\"/>"
                   "<circle fill=\"{0}\" cx=\"{4:.1f}\" cy=\"{2}\" r=\"4\"/>\n",
                   color, axis.x(change.low), y, axis.x(change.high), axis.x(change.estimate));
}

}  // namespace

std::string svg_of(const Report& report) {
  std::size_t longest = 4;
  for (const Result& result : report.results)
    longest = std::max(longest, base::display_width(base::printable(result.name)));
  const int left = 2 * edge + letter_width * static_cast<int>(longest);
  const ChangeAxis axis(report, left);
  const int bottom = edge + row_height * static_cast<int>(report.results.size());
  const double margin = std::log1p(report.verdicts.margin);

  std::string body =
      fmt::format("<rect x=\"{:.1f}\" y=\"{}\" width=\"{:.1f}\" height=\"{}\" fill=\"#eee\"/>\n",
                  axis.x(-margin), edge, axis.x(margin) - axis.x(-margin), bottom - edge);
  for (const double tick : axis.ticks()) {
    body += fmt::format("<path stroke=\"{}\" d=\"M{:.1f} {}V{}\"/>", tick == 0 ? "#444" : "#ddd",
                        axis.x(tick), edge, bottom);
    body += svg_text(axis.x(tick), bottom + 16, percent_of(tick), " text-anchor=\"middle\"");
  }
  int y = edge - row_height / 2;
  for (const Result& result : report.results) body += svg_row(result, axis, y += row_height);

  std::vector<std::string> captions = sentences_of(report);
  captions.insert(captions.begin(),
                  "The change in time from OLD to NEW. The grey band is the margin.");
  int width = left + bars_width + figures_width + 2 * edge;
  y = bottom + 24;
  for (const std::string& caption : captions) {
    body += svg_text(edge, y += 18, caption, " fill=\"#666\"");
    width =
        std::max(width, 2 * edge + letter_width * static_cast<int>(base::display_width(caption)));
  }
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" "
      "viewBox=\"0 0 {0} {1}\" font-family=\"monospace\" font-size=\"12\" role=\"img\">\n"
      "<title>The change in time from OLD to NEW</title>\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{2}</svg>\n",
      width, y + edge, body);
}

}  // namespace comparing
RECFN_NAMESPACE_END

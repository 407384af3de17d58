// Plots distributions: a panel for each label, and in it a histogram for each task on a shared
// axis.
#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include <recfn/timer/compare.hpp>

#include "base/xml.hpp"
#include "timer/table.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

constexpr int plot_left = 24;
constexpr int plot_width = 720;
constexpr int image_width = plot_width + 2 * plot_left;
constexpr int title_height = 34;
constexpr int strip_height = 66;
constexpr int bar_height = 32;
constexpr int axis_height = 34;
constexpr std::size_t bin_count = 180;
constexpr std::array<std::string_view, 6> palette{"#0072b2", "#d55e00", "#009e73",
                                                  "#cc79a7", "#e69f00", "#56b4e9"};

std::string time_with_unit(double seconds, int figures) {
  const TimeUnit unit = unit_for(Seconds{seconds * (1 + 1e-9)});
  return fmt::format("{:.{}g} {}", seconds / unit.seconds, figures, unit.symbol);
}

struct Strip {
  const Measurement* measurement;
  std::string name;
  std::string_view color;
};

// Spans the strips' samples but for far outliers, logarithmically if they differ tenfold.
class Axis {
 public:
  explicit Axis(const std::vector<Strip>& strips) {
    for (const Strip& strip : strips) {
      const Measurement& one = *strip.measurement;
      const Seconds reach = 3 * one.iqr() + 0.02 * one.median();
      low_ = std::min(low_, std::max(one.quantile(0), one.p25() - reach).count());
      high_ = std::max(high_, std::min(one.quantile(1), one.p75() + reach).count());
    }
    logarithmic_ = low_ > 1e-15 && high_ > 10 * low_;
    const double pad = std::max({0.05 * (high_ - low_), 0.005 * high_, 1e-15});
    low_ = logarithmic_ ? low_ / 1.3 : std::max(low_ - pad, 0.0);
    high_ = logarithmic_ ? high_ * 1.3 : high_ + pad;
  }

  // From 0 to 1 for times that the axis spans.
  double share(double seconds) const {
    return logarithmic_ ? std::log(seconds / low_) / std::log(high_ / low_)
                        : (seconds - low_) / (high_ - low_);
  }

  double x(double seconds) const { return plot_left + plot_width * share(seconds); }

  std::vector<double> ticks() const {
    std::vector<double> found;
    if (logarithmic_) {
      const auto last = static_cast<int>(std::floor(std::log10(high_)));
      const auto first = static_cast<int>(std::ceil(std::log10(low_)));
      for (int power = first; power <= last; power += 1 + (last - first) / 10) {
        for (const double factor : {0.2, 0.5, 1.0, 2.0, 5.0}) {
          const double tick = factor * std::pow(10.0, power);
          const bool wanted = factor == 1 || (last - first < 3 && (factor > 1 || power == first));
          if (wanted && tick >= low_ && tick <= high_) found.push_back(tick);
        }
      }
      return found;
    }
    const double rough = (high_ - low_) / 8;
    const double decade = std::pow(10.0, std::floor(std::log10(rough)));
    const double step = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : 2);
    for (auto i = static_cast<long>(std::ceil(low_ / step)); static_cast<double>(i) * step <= high_;
         ++i) {
      found.push_back(static_cast<double>(i) * step);
    }
    return found;
  }

 private:
  double low_ = HUGE_VAL;
  double high_ = 0;
  bool logarithmic_ = false;
};

std::vector<Strip> strips_of(const Table& table) {
  std::vector<Strip> strips;
  for (const Table::Row& row : table.rows) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const std::optional<Table::Cell>& cell = row.cells[column];
      if (!cell) continue;
      std::string name = row.name;
      const auto append = [&name](const std::string& part) {
        name += (name.empty() || part.empty() ? "" : ", ") + part;
      };
      append(table.columns[column]);
      if (table.rows.back().threads > 1) {
        append(fmt::format("{} thread{}", row.threads, row.threads > 1 ? "s" : ""));
      }
      strips.push_back({&cell->measurement, std::move(name), palette[column % palette.size()]});
    }
  }
  return strips;
}

std::string draw_strip(const Strip& strip, const Axis& axis, int top) {
  const Measurement& measurement = *strip.measurement;
  std::array<double, bin_count> bins{};
  std::size_t outside = 0;
  for (const Seconds block : measurement.block_times()) {
    const double share =
        axis.share(block.count() / static_cast<double>(measurement.number_per_run()));
    if (share >= 0 && share < 1) {
      ++bins[static_cast<std::size_t>(share * bin_count)];
    } else {
      ++outside;
    }
  }

  std::string svg = fmt::format(
      "<text x=\"{}\" y=\"{}\">{} <tspan fill=\"#666\">median {}, {} block{}{}</tspan></text>\n",
      plot_left, top + 14, base::xml_text(strip.name),
      time_with_unit(measurement.median().count(), 4), measurement.size(),
      measurement.size() > 1 ? "s" : "",
      outside > 0 ? fmt::format(", {} off the scale", outside) : "");
  const int base = top + 20 + bar_height;
  const double tallest = *std::max_element(bins.begin(), bins.end());
  constexpr std::size_t bin_width = plot_width / bin_count;
  svg += fmt::format("<path fill=\"{}\" d=\"", strip.color);
  for (std::size_t bin = 0; bin < bin_count; ++bin) {
    if (bins[bin] == 0) continue;
    svg += fmt::format("M{} {}v-{:.1f}h{}V{}z", plot_left + bin * bin_width, base,
                       std::max(1.0, bar_height * bins[bin] / tallest), bin_width, base);
  }
  return svg + fmt::format(
                   "\"/>\n<path stroke=\"#222\" stroke-width=\"2\" d=\"M{:.1f} {}H{:.1f}M{:.1f} "
                   "{}v8\"/>\n",
                   axis.x(measurement.p25().count()), base + 5, axis.x(measurement.p75().count()),
                   axis.x(measurement.median().count()), base + 1);
}

// Draws from `top` down, and moves it past the panel.
std::string draw_panel(const Table& table, int& top) {
  const std::vector<Strip> strips = strips_of(table);
  const Axis axis(strips);
  std::string svg =
      fmt::format("<text x=\"{}\" y=\"{}\" font-size=\"15\" font-weight=\"bold\">{}</text>\n",
                  plot_left, top + 24, base::xml_text(table.label));
  top += title_height;
  const int bottom = top + strip_height * static_cast<int>(strips.size());
  for (const double tick : axis.ticks()) {
    svg += fmt::format(
        "<path stroke=\"#e4e4e4\" d=\"M{0:.1f} {1}V{2}\"/>"
        "<text x=\"{0:.1f}\" y=\"{3}\" text-anchor=\"middle\" fill=\"#666\">{4}</text>\n",
        axis.x(tick), top, bottom, bottom + 16, time_with_unit(tick, 6));
  }
  for (const Strip& strip : strips) {
    svg += draw_strip(strip, axis, top);
    top += strip_height;
  }
  top += axis_height;
  return svg;
}

}  // namespace
}  // namespace timing

std::string to_svg(const Compare& compare) {
  std::string panels;
  int top = 0;
  for (const timing::Table& table : timing::make_tables(compare)) {
    panels += timing::draw_panel(table, top);
  }
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" "
      "viewBox=\"0 0 {0} {1}\" font-family=\"sans-serif\" font-size=\"12\" role=\"img\">\n"
      "<title>Distributions of the time for one call</title>\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{2}"
      "<text x=\"{3}\" y=\"{4}\" fill=\"#666\">Time for one call. Under each histogram: its middle "
      "half and its median.</text>\n</svg>\n",
      timing::image_width, top + 24, panels, timing::plot_left, top + 12);
}

RECFN_NAMESPACE_END

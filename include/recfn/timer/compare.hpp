// Lays many measurements side by side: as a table, Markdown, CSV or a plot.
#pragma once

#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

#include <recfn/detail/config.hpp>
#include <recfn/timer/measurement.hpp>

RECFN_NAMESPACE_BEGIN

/// Measurements, and how to show them. Equal tasks are merged. Each label gets a table of medians,
/// with a column for each description and a row for each sub-label, grouped by thread count.
class Compare {
 public:
  enum class Color { automatic, always, never };
  enum class Best { in_column, in_row };

  struct Style {
    bool trim_significant_figures = false;
    bool highlight_warnings = false;
    Color color = Color::automatic;
    Best best = Best::in_column;
  };

  /// Implicit, so that whatever takes a Compare also takes plain measurements.
  Compare(std::vector<Measurement> measurements) : measurements_(std::move(measurements)) {}

  /// Rounds each median to the digits that mean something, but never by more than 5%.
  Compare& trim_significant_figures(bool on = true) {
    style_.trim_significant_figures = on;
    return *this;
  }
  /// Marks cells whose IQR / median is 10% or more, as in "(! 15%)".
  Compare& highlight_warnings(bool on = true) {
    style_.highlight_warnings = on;
    return *this;
  }
  /// Without this call it is `automatic`: what goes to std::cout or std::cerr is coloured on a
  /// terminal, unless NO_COLOR is set.
  Compare& colorize(Color when = Color::always) {
    style_.color = when;
    return *this;
  }
  /// Where colour looks for the best time, among cells of the same thread count.
  Compare& best(Best where) {
    style_.best = where;
    return *this;
  }

  /// As given, not merged.
  const std::vector<Measurement>& measurements() const noexcept { return measurements_; }
  const Style& style() const noexcept { return style_; }

 private:
  std::vector<Measurement> measurements_;
  Style style_;
};

/// Text tables, coloured only under Color::always.
RECFN_API std::string to_table(const Compare& compare);
/// Writes a newline, so that the tables may follow a Measurement, and then the tables.
RECFN_API std::ostream& operator<<(std::ostream& out, const Compare& compare);
RECFN_API std::string to_markdown(const Compare& compare);
/// A header, and a row of statistics in seconds for each task.
RECFN_API std::string to_csv(const Compare& compare);
/// A plot of each task's distribution.
RECFN_API std::string to_svg(const Compare& compare);

RECFN_NAMESPACE_END

// What `recfn top` shows of one interval, and what its keys change. It knows no terminal or clock.
#pragma once

#include <recfn/export.hpp>

#include <cstddef>
#include <string>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace cli {

class TopView {
 public:
  TopView(std::string process, const TableOptions& options)
      : process_(std::move(process)), options_(options) {}

  /// Ignored while the view is paused.
  void update(Summary interval);

  /// Takes a character or an escape sequence. False if it asks to quit.
  bool press(const std::string& key);

  /// For a pipe: every row, with its whole name.
  std::string as_text() const;
  /// Exactly `height` lines, whose names are cut to fit the width.
  std::vector<std::string> as_screen(std::size_t width, std::size_t height, bool color);

 private:
  using Cells = std::vector<std::string>;

  void edit_filter(const std::string& key);
  void move_sort(bool to_right);
  bool passes_filter(const std::string& name) const;
  std::vector<Cells> flat_rows() const;
  std::vector<Cells> tree_rows() const;
  std::string grid(std::size_t width) const;
  std::string heading() const;
  std::string remarks() const;

  std::string process_;
  TableOptions options_;
  Summary summary_;
  std::string filter_;
  bool edits_filter_ = false;
  bool is_paused_ = false;
  std::size_t first_row_ = 0;
  std::size_t page_ = 1;
};

}  // namespace cli
RECFN_NAMESPACE_END

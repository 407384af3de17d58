// Names a flight recorder's files.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/export.hpp>

#include <cstdint>
#include <string>

#include "observers/timeline/dumps/short_text.hpp"

RECFN_NAMESPACE_BEGIN
namespace dumps {

class DumpPath {
 public:
  using Text = ShortText<4096>;

  /// A relative pattern is tied to the present folder, since a daemon leaves that. Throws
  /// std::invalid_argument for an unknown placeholder or extension, or a path that is too long.
  explicit DumpPath(const std::string& pattern);

  TraceFormat format() const noexcept { return format_; }
  std::string numbered(std::uint64_t number) const;
  /// `with_pid` is for when the usual one is taken. Async-signal-safe.
  void for_crash(bool with_pid, Text& path) const noexcept;

 private:
  struct Patterns {
    std::string own;
    /// Always has `%p`, so that a forked child never replaces its parent's file.
    std::string of_children;
  };

  void expand(const Patterns& patterns, bool with_pid, std::string_view number,
              Text& path) const noexcept;

  Patterns numbered_;
  Patterns crash_;
  std::uint32_t first_process_;
  TraceFormat format_ = TraceFormat::json;
};

}  // namespace dumps
RECFN_NAMESPACE_END

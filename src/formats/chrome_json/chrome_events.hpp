// Takes Chrome's JSON apart into events, without knowing what they mean.
#pragma once

#include <recfn/trace.hpp>

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "formats/reading/input.hpp"
#include "formats/reading/refusal.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

struct ChromeEvent {
  // clang-format off
  /// `global_id` and `local_id` are the two forms of "id2".
  enum Field : unsigned {
    ph, pid, tid, ts, dur, name, cat, id, global_id, local_id, scope, bp, bind_id, flow_in,
    flow_out, field_count
  };
  // clang-format on

  /// Producers write most fields as either numbers or strings, so each is its text, or empty.
  std::string_view operator[](Field field) const {
    return {text.data() + spans[field].start, spans[field].size};
  }

  struct Span {
    std::uint32_t start;
    std::uint32_t size;
  };
  std::array<Span, field_count> spans{};
  std::vector<char> text = std::vector<char>(256);
  /// A value that is an object, null or a list of more than integers is kept as JSON text.
  std::vector<Trace::Argument> args;
};

class ChromeEventSink {
 public:
  ChromeEventSink() = default;
  ChromeEventSink(const ChromeEventSink&) = delete;
  ChromeEventSink& operator=(const ChromeEventSink&) = delete;

  /// An item of the list that is no object comes as an event with no fields.
  virtual void on_event(ChromeEvent& event) = 0;
  /// A plain value of the outermost object, or of its "otherData".
  virtual void on_property(std::string_view key, std::string_view text) = 0;

 protected:
  ~ChromeEventSink() = default;
};

enum class JsonEnding : std::uint8_t { whole, cut_between_events, cut_in_event };

JsonEnding parse_chrome_events(Input& input, ChromeEventSink& sink, const MemoryAllowance& memory);

/// Reads a number, "NaN" or "Infinity" in any locale. Returns false for other text.
bool read_real(std::string_view text, double& value);

}  // namespace formats
RECFN_NAMESPACE_END

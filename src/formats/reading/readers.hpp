// The readers, as the `load` functions call them. They throw Refusal.
#pragma once

#include <recfn/summary.hpp>
#include <recfn/trace.hpp>

#include <optional>
#include <variant>

#include "formats/reading/input.hpp"
#include "formats/reading/refusal.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// These tell the format by the content.
std::variant<Trace, Summary> read_either(Input& file, MemoryAllowance& memory);
Trace read_trace(Input& input, MemoryAllowance& memory);

Trace read_chrome_json(Input& input, MemoryAllowance& memory);
Trace read_perfetto(Input& input, MemoryAllowance& memory);

/// Takes nothing from any other kind of file.
std::optional<Summary> read_summary_json(Input& input, MemoryAllowance& memory);

inline void add_reason(Trace& trace, std::string_view reason) {
  trace.reason.append(trace.reason.empty() ? "" : ", ").append(reason);
}

inline constexpr std::string_view cut_off_reason = "the file was cut off";

}  // namespace formats
RECFN_NAMESPACE_END

// The single header leaves out each source that needs a library which is not switched on. These
// stand in for what the other sources call there.
#include <recfn/timer/files.hpp>

#include <string>
#include <system_error>

#include "formats/chrome_json/chrome_events.hpp"
#include "formats/chrome_json/gzip.hpp"
#include "formats/reading/readers.hpp"
#include "timer/json.hpp"

RECFN_NAMESPACE_BEGIN
namespace {

[[noreturn, maybe_unused]] void refuse_without(const std::string& what, const char* macro) {
  throw formats::Refusal(std::errc::not_supported,
                         what + " needs " + macro + " to be defined beside RECFN_IMPLEMENTATION");
}

}  // namespace

#ifndef RECFN_WITH_ZLIB
void formats::write_gzip(Sink&, const std::function<void(Sink&)>&) {
  refuse_without("recfn: writing gzip", "RECFN_WITH_ZLIB");
}

std::unique_ptr<formats::Source> formats::gunzip_source(Input&) {
  refuse_without("gzip", "RECFN_WITH_ZLIB");
}
#endif

#ifndef RECFN_WITH_RAPIDJSON
// The file then goes to the reader of traces, which refuses it.
std::optional<Summary> formats::read_summary_json(Input&, MemoryAllowance&) { return std::nullopt; }

formats::JsonEnding formats::parse_chrome_events(Input&, ChromeEventSink&, const MemoryAllowance&) {
  refuse_without("any file but a .pftrace", "RECFN_WITH_RAPIDJSON");
}
#endif

#ifndef RECFN_WITH_NLOHMANN_JSON
std::vector<Measurement> timing::read_json(const JsonSource&) {
  refuse_without("recfn: reading measurements", "RECFN_WITH_NLOHMANN_JSON");
}

std::string to_json(const Compare&) {
  refuse_without("recfn: writing measurements as JSON", "RECFN_WITH_NLOHMANN_JSON");
}
#endif

RECFN_NAMESPACE_END

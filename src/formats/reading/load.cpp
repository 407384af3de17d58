// The public `load_trace`: picks the reader, and gives failures the promised form.
#include <recfn/load.hpp>

#include "base/attempt.hpp"
#include "base/text.hpp"
#include "formats/reading/readers.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

bool comes_next(Input& input, std::string_view bytes) {
  return input.peek(bytes.size()).substr(0, bytes.size()) == bytes;
}

Trace read_unpacked(Input& input, MemoryAllowance& memory) {
  const std::string_view head = input.peek(3);
  if (head.empty()) throw Refusal(std::errc::invalid_argument, "it is empty");
  // A short packet that begins with its sequence id. JSON has no P at that place.
  if (head.size() >= 3 && head[0] == '\n' && head[1] > 0 && head[1] < ' ' && head[2] == 'P') {
    return read_perfetto(input, memory);
  }
  if (comes_next(input, "\xFF\xFE") || comes_next(input, "\xFE\xFF")) {
    throw Refusal(std::errc::invalid_argument, "it is UTF-16 text, and JSON must be UTF-8");
  }
  if (comes_next(input, "\xEF\xBB\xBF")) input.skip(3);
  return read_chrome_json(input, memory);
}

}  // namespace

Trace read_trace(Input& input, MemoryAllowance& memory) {
  if (!comes_next(input, "\x1F\x8B")) return read_unpacked(input, memory);
  Input unpacked(gunzip_source(input));
  return read_unpacked(unpacked, memory);
}

}  // namespace formats

Trace load_trace(const std::filesystem::path& path, const LoadOptions& options) {
  const auto naming = [&](const char* cause) {
    return "recfn: cannot read '" + base::printable(path.native()) + "': " + cause;
  };
  try {
    formats::Input input(formats::file_source(path));
    formats::MemoryAllowance memory(options.memory_limit);
    return formats::read_trace(input, memory);
  } catch (const formats::Refusal& refusal) {
    throw formats::Refusal(refusal.code(), naming(refusal.what()));
  } catch (const std::bad_alloc&) {
    throw formats::Refusal(std::errc::not_enough_memory, naming("there is not enough memory"));
  }
}

Trace load_trace(const std::filesystem::path& path, const LoadOptions& options,
                 std::error_code& error) noexcept {
  Trace trace;
  error = base::attempt([&] { trace = load_trace(path, options); });
  return trace;
}

Trace load_trace(const std::filesystem::path& path, std::error_code& error) noexcept {
  return load_trace(path, {}, error);
}

RECFN_NAMESPACE_END

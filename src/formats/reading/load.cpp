// The public `load` functions: they pick the reader, and give failures the promised form.
#include <recfn/load.hpp>

#include "base/attempt.hpp"
#include "base/path_text.hpp"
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

std::variant<Trace, Summary> read_either(Input& file, MemoryAllowance& memory) {
  std::optional<Input> unpacked;
  Input& input =
      file.peek(2).substr(0, 2) == "\x1F\x8B" ? unpacked.emplace(gunzip_source(file)) : file;
  if (input.peek(3).substr(0, 3) == "\xEF\xBB\xBF") input.skip(3);
  if (auto summary = read_summary_json(input, memory)) return std::move(*summary);
  return read_trace(input, memory);
}

Trace read_trace(Input& input, MemoryAllowance& memory) {
  if (!comes_next(input, "\x1F\x8B")) return read_unpacked(input, memory);
  Input unpacked(gunzip_source(input));
  return read_unpacked(unpacked, memory);
}

}  // namespace formats

Trace load_trace(const std::filesystem::path& path, const LoadOptions& options) {
  const auto naming = [&](const char* cause) {
    return "recfn: cannot read '" + base::printable(base::text_of(path)) + "': " + cause;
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

std::variant<Trace, Summary> load(const std::filesystem::path& path, const LoadOptions& options) {
  const std::string start = "recfn: cannot read '" + base::printable(base::text_of(path)) + "': ";
  try {
    formats::Input input(formats::file_source(path));
    formats::MemoryAllowance memory(options.memory_limit);
    return formats::read_either(input, memory);
  } catch (const formats::Refusal& refusal) {
    throw formats::Refusal(refusal.code(), start + refusal.what());
  } catch (const std::bad_alloc&) {
    throw formats::Refusal(std::errc::not_enough_memory, start + "there is not enough memory");
  }
}

Summary load_summary(const std::filesystem::path& path, const LoadOptions& options) {
  std::variant<Trace, Summary> result = load(path, options);
  if (const Trace* trace = std::get_if<Trace>(&result)) return summarize(*trace);
  return std::get<Summary>(std::move(result));
}

Summary load_summary(const std::filesystem::path& path, std::error_code& error) noexcept {
  Summary summary;
  error = base::attempt([&] { summary = load_summary(path); });
  return summary;
}

RECFN_NAMESPACE_END

// Reads and writes files of measurements, with failures as exceptions or as error codes.
#include <recfn/timer/files.hpp>

#include <stdexcept>
#include <utility>

#include "base/atomic_file.hpp"
#include "base/path_text.hpp"
#include "timer/input_file.hpp"
#include "timer/json.hpp"
#include "timer/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

namespace fs = std::filesystem;

std::string render_for(const Compare& compare, const fs::path& path) {
  const std::string extension = base::extension_of(path);
  if (extension == ".json") return to_json(compare);
  if (extension == ".csv") return to_csv(compare);
  if (extension == ".md") return to_markdown(compare);
  if (extension == ".svg") return to_svg(compare);
  if (extension == ".txt") return to_table(compare);
  throw std::invalid_argument("recfn: '" + printable(base::text_of(path)) +
                              "' must end in .json, .csv, .md, .svg or .txt");
}

template <class Action>
void with_error_code(std::error_code& error, std::errc if_invalid, const Action& action) {
  error.clear();
  try {
    action();
  } catch (const std::system_error& failure) {
    error = failure.code();
  } catch (const std::invalid_argument&) {
    error = std::make_error_code(if_invalid);
  } catch (const std::bad_alloc&) {
    error = std::make_error_code(std::errc::not_enough_memory);
  }
}

}  // namespace
}  // namespace timing

std::vector<Measurement> parse_measurements(std::string_view json) {
  return timing::read_json(
      {"measurements in JSON", json.size(), [&json] { return std::exchange(json, {}); }});
}

std::vector<Measurement> parse_measurements(std::string_view json,
                                            std::error_code& error) noexcept {
  std::vector<Measurement> found;
  timing::with_error_code(error, std::errc::bad_message, [&] { found = parse_measurements(json); });
  return found;
}

void save(const Compare& compare, const std::filesystem::path& path) {
  const std::string text = timing::render_for(compare, path);
  base::AtomicFile file(path);
  file.write(text);
  file.commit();
}

void save(const Compare& compare, const std::filesystem::path& path,
          std::error_code& error) noexcept {
  timing::with_error_code(error, std::errc::invalid_argument, [&] { save(compare, path); });
}

std::vector<Measurement> load_measurements(const std::filesystem::path& path) {
  timing::InputFile file(path);
  return timing::read_json({base::text_of(path), file.known_size(), [&file] { return file.read(); },
                            base::text_of(path)});
}

std::vector<Measurement> load_measurements(const std::filesystem::path& path,
                                           std::error_code& error) noexcept {
  std::vector<Measurement> found;
  timing::with_error_code(error, std::errc::bad_message, [&] { found = load_measurements(path); });
  return found;
}

RECFN_NAMESPACE_END

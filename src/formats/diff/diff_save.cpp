// `save` for a Diff: picks the format by the extension.
#include <recfn/diff_export.hpp>

#include <stdexcept>

#include "base/atomic_file.hpp"
#include "base/attempt.hpp"
#include "base/path_text.hpp"
#include "base/text.hpp"

RECFN_NAMESPACE_BEGIN

void save(const Diff& diff, const std::filesystem::path& path, const DiffTableOptions& options) {
  const std::string extension = base::extension_of(path);
  std::string text;
  if (extension == ".txt") {
    text = to_table(diff, options);
  } else if (extension == ".md") {
    text = to_markdown(diff, options);
  } else if (extension == ".json") {
    text = to_json(diff, options);
  } else if (extension == ".html") {
    text = to_html(diff, options);
  } else {
    throw std::invalid_argument(
        "recfn: cannot save '" + base::printable(base::text_of(path)) +
        "': unknown extension; a diff is saved as .txt, .md, .json or .html");
  }
  base::AtomicFile file(path);
  file.write(text);
  file.commit();
}

void save(const Diff& diff, const std::filesystem::path& path, std::error_code& error) noexcept {
  error = base::attempt([&] { save(diff, path); });
}

RECFN_NAMESPACE_END

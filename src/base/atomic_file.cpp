// What is the same on every system. The rest is in posix/ and windows/.
#include "base/atomic_file.hpp"

#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/path_text.hpp"
#include "base/text.hpp"
#include "base/write_all.hpp"

RECFN_BASE_BEGIN

// Delegates, so that the destructor cleans up after a failure to open.
AtomicFile::AtomicFile(const std::filesystem::path& path) : AtomicFile() {
  const std::string text = text_of(path);
  complaint_ = "recfn: cannot write '" + printable(text) + "'";
  if (text.empty()) fail(ENOENT);
  if (text.find('\0') != std::string::npos) fail(EINVAL);
  open(path);
}

AtomicFile::~AtomicFile() {
  file_.close();  // Windows removes no file that is open.
  std::error_code ignored;
  if (!hidden_name_.empty()) std::filesystem::remove(hidden_name_, ignored);
}

void AtomicFile::write(std::string_view bytes) {
  if (const int error = write_all(file_.get(), bytes)) fail(error);
}

std::filesystem::path AtomicFile::next_hidden_name(long process) const {
  static std::atomic<std::uint64_t> serial{0};
  return target_.parent_path() / (std::string(hidden_prefix) + std::to_string(process) + "-" +
                                  std::to_string(serial++) + hidden_suffix);
}

bool AtomicFile::open_hidden(long process, const CreateNew& create) {
  remove_stale_hidden_files();
  for (;;) {
    std::filesystem::path candidate = next_hidden_name(process);
    replaces_ = file_.adopt(create(candidate));
    if (replaces_) hidden_name_ = std::move(candidate);
    if (replaces_ || (errno != EEXIST && errno != EINTR)) return replaces_;
  }
}

void AtomicFile::fail(int code) const {
  throw std::system_error(code, std::generic_category(), complaint_);
}

RECFN_BASE_END

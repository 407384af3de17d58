// A file that appears whole or not at all.
#pragma once

#include <filesystem>

#include "export/output.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// Writes to a hidden file beside the target, and renames it on `commit`. A symbolic link is
/// followed, and an older file's permissions are kept. A pipe or device cannot be replaced, so it
/// is written directly.
class AtomicFile final : public Sink {
 public:
  explicit AtomicFile(std::filesystem::path path) : path_(std::move(path)) {}

  /// Removes what was not committed.
  ~AtomicFile();

  /// Apart from the constructor, so that the destructor cleans up after any failure.
  void open();
  void write(std::string_view bytes) override;
  void commit();

 private:
  [[noreturn]] void fail(int code) const;
  void follow_links();

  std::filesystem::path path_;  // as the caller gave it
  std::filesystem::path target_;
  std::filesystem::path temporary_;  // empty unless it exists
  int descriptor_ = -1;
};

}  // namespace formats
RECFN_NAMESPACE_END

// A file that appears whole or not at all.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "base/cancellation_shield.hpp"
#include "base/descriptor.hpp"
#include "base/namespace.hpp"

RECFN_BASE_BEGIN

inline std::filesystem::path folder_of(const std::filesystem::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

/// Whether it leads to a descriptor of this process, as /dev/stdout does.
bool names_descriptor(const std::filesystem::path& path);

/// 0 if the file or its folder seems to be writable, and otherwise an errno.
int why_not_writable(const std::filesystem::path& path);

/// Writes to a file that has no name, or else a hidden one, and puts it in the target's place on
/// `commit`. A symbolic link is followed, and an older file's owner and permissions are kept. What
/// cannot be replaced is written directly: a pipe, a device, a descriptor of this process, a mount
/// point, or a file in a folder that takes no new ones.
class AtomicFile {
 public:
  /// Failures throw std::system_error with the path in its text.
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Removes what was not committed.
  ~AtomicFile();

  void write(std::string_view bytes);
  /// The slow part of `commit`, for a caller that then has to be quick.
  void sync();
  void commit();

  /// False if it writes to the target directly.
  bool replaces() const noexcept { return replaces_; }

 private:
  /// Gives a descriptor, or -1 and an errno.
  using CreateNew = std::function<int(const std::filesystem::path&)>;

  static constexpr const char* hidden_prefix = ".recfn-";
  static constexpr const char* hidden_suffix = ".tmp";
  /// After this time, a hidden file is taken for that of a process that was killed.
  static constexpr int seconds_until_stale = 600;

  AtomicFile() = default;
  /// Not with std::filesystem, which ends the process if memory runs out while it lists a folder.
  void remove_stale_hidden_files() const;
  std::filesystem::path next_hidden_name(long process) const;
  bool open_hidden(long process, const CreateNew& create);
  void open(const std::filesystem::path& path);
  [[noreturn]] void fail(int code) const;
  bool open_temporary(unsigned mode);
  bool open_in_place(Descriptor& file) const;
  void replace_target();

  // Unwinding through a noexcept caller would end the process.
  CancellationShield shield_;
  std::string complaint_;
  std::filesystem::path target_;
  std::filesystem::path hidden_name_;  // Empty unless it exists.
  Descriptor file_;
  bool replaces_ = false;
  bool synced_ = false;
};

RECFN_BASE_END

// Reads a path piece by piece, without hanging on a pipe or a device that has nothing to give.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {

/// Every failure is a std::system_error that names the path.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  /// In bytes; 0 for a pipe or a device.
  std::uint64_t known_size() const { return file_.file_size(); }
  /// The next piece, valid until the next call. It is empty at the end.
  std::string_view read();

 private:
  void wait_for_data();
  [[noreturn]] void fail(int code, std::string_view cause = "") const;

  std::filesystem::path path_;
  std::vector<char> buffer_;
  std::chrono::steady_clock::duration wait_left_;
  base::Descriptor file_;
};

}  // namespace timing
RECFN_NAMESPACE_END

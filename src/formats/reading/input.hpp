// The buffer that readers take a file through, so that no file is ever whole in memory.
#pragma once

#include <recfn/detail/config.hpp>

#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace formats {

/// Where bytes come from. Failures are thrown as Refusal.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// Gives at least one byte, or none at the end.
  virtual std::size_t read(char* bytes, std::size_t room) = 0;
};

class Input {
 public:
  explicit Input(std::unique_ptr<Source> source) : source_(std::move(source)) {}

  /// The bytes that come next: at least `size`, or all that are left. They last until the next
  /// call.
  std::string_view peek(std::size_t size) {
    if (RECFN_DETAIL_UNLIKELY(end_ - begin_ < size)) fill(size);
    return {buffer_.data() + begin_, end_ - begin_};
  }

  /// Passes over bytes that `peek` gave.
  void skip(std::size_t size) { begin_ += size; }

 private:
  void fill(std::size_t size);

  std::unique_ptr<Source> source_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{128} << 10);
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool ended_ = false;
};

std::unique_ptr<Source> file_source(const std::filesystem::path& path);

/// Unpacks gzip members, one after another, as far as they go. `packed` must outlive it.
std::unique_ptr<Source> gunzip_source(Input& packed);

}  // namespace formats
RECFN_NAMESPACE_END

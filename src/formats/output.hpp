// The buffer that file formats stream through, so that no file is ever whole in memory.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstring>
#include <string_view>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace formats {

/// Where bytes go. Failures are thrown as std::system_error.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;

  virtual void write(std::string_view bytes) = 0;

 protected:
  ~Sink() = default;
};

class Output {
 public:
  explicit Output(Sink& sink) : sink_(sink) {}

  /// Returns room for at least `size` bytes. Pass the end of what was written to `commit`.
  char* reserve(std::size_t size) {
    if (RECFN_DETAIL_UNLIKELY(buffer_.size() - used_ < size)) {
      flush();
      if (buffer_.size() < size) buffer_.resize(size);
    }
    return buffer_.data() + used_;
  }

  void commit(const char* end) { used_ = static_cast<std::size_t>(end - buffer_.data()); }

  Output& operator<<(std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(reserve(bytes.size()), bytes.data(), bytes.size());
    used_ += bytes.size();
    return *this;
  }

  /// The destructor does not do this, as it may fail.
  void flush() {
    sink_.write({buffer_.data(), used_});
    used_ = 0;
  }

 private:
  Sink& sink_;
  // Large enough to make system calls rare, and small enough to stay in the CPU's cache.
  std::vector<char> buffer_ = std::vector<char>(std::size_t{256} << 10);
  std::size_t used_ = 0;
};

}  // namespace formats
RECFN_NAMESPACE_END

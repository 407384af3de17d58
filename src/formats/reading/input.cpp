#include "formats/reading/input.hpp"

#include <cerrno>
#include <cstring>

#include "base/descriptor.hpp"
#include "formats/reading/refusal.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

class FileSource final : public Source {
 public:
  explicit FileSource(const std::filesystem::path& path) {
    if (!file_.open_to_read(path, base::Descriptor::Blocking::yes)) refuse();
  }

  std::size_t read(char* bytes, std::size_t room) override {
    const std::ptrdiff_t size = file_.read(bytes, room);
    if (size < 0) refuse();
    return static_cast<std::size_t>(size);
  }

 private:
  [[noreturn]] static void refuse() {
    const std::error_code error(errno, std::generic_category());
    throw Refusal(error, error.message());
  }

  base::Descriptor file_;
};

}  // namespace

void Input::fill(std::size_t size) {
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= begin_;
  begin_ = 0;
  while (end_ < size && !ended_) {
    // It grows only as bytes come, whatever size a file claims.
    if (end_ == buffer_.size()) buffer_.resize(2 * end_);
    const std::size_t added = source_->read(buffer_.data() + end_, buffer_.size() - end_);
    ended_ = added == 0;
    end_ += added;
  }
}

std::unique_ptr<Source> file_source(const std::filesystem::path& path) {
  return std::make_unique<FileSource>(path);
}

}  // namespace formats
RECFN_NAMESPACE_END

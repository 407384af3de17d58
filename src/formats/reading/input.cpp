#include "formats/reading/input.hpp"

#include <fcntl.h>
#include <zlib.h>

#include <cstring>

#include "base/descriptor.hpp"
#include "formats/reading/refusal.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

class FileSource final : public Source {
 public:
  explicit FileSource(const std::filesystem::path& path) {
    if (!file_.adopt(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY))) refuse();
  }

  std::size_t read(char* bytes, std::size_t room) override {
    for (;;) {
      const ssize_t size = ::read(file_.get(), bytes, room);
      if (size >= 0) return static_cast<std::size_t>(size);
      if (errno != EINTR) refuse();
    }
  }

 private:
  [[noreturn]] static void refuse() {
    const std::error_code error(errno, std::generic_category());
    throw Refusal(error, error.message());
  }

  base::Descriptor file_;
};

class GunzipSource final : public Source {
 public:
  explicit GunzipSource(Input& packed) : packed_(packed) {
    if (inflateInit2(&stream_, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~GunzipSource() override { inflateEnd(&stream_); }

  std::size_t read(char* bytes, std::size_t room) override {
    stream_.next_out = reinterpret_cast<Bytef*>(bytes);
    stream_.avail_out = static_cast<uInt>(room);
    while (stream_.avail_out == room) {
      const std::string_view next = packed_.peek(1);
      stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(next.data()));
      stream_.avail_in = static_cast<uInt>(next.size());
      const int status = inflate(&stream_, Z_NO_FLUSH);
      packed_.skip(next.size() - stream_.avail_in);
      if (status == Z_STREAM_END) {
        inflateReset(&stream_);
      } else if (status == Z_BUF_ERROR) {
        break;  // No input is left.
      } else if (status == Z_MEM_ERROR) {
        throw std::bad_alloc();
      } else if (status != Z_OK) {
        refuse_damaged(std::string("gzip: ") + (stream_.msg ? stream_.msg : "invalid data"));
      }
    }
    return room - stream_.avail_out;
  }

 private:
  Input& packed_;
  z_stream stream_{};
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

std::unique_ptr<Source> gunzip_source(Input& packed) {
  return std::make_unique<GunzipSource>(packed);
}

}  // namespace formats
RECFN_NAMESPACE_END

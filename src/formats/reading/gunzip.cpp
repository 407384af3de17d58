#include <zlib.h>

#include <new>

#include "formats/reading/input.hpp"
#include "formats/reading/refusal.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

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

std::unique_ptr<Source> gunzip_source(Input& packed) {
  return std::make_unique<GunzipSource>(packed);
}

}  // namespace formats
RECFN_NAMESPACE_END

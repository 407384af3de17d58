// zlib's deflate, with a gzip header that holds no time, so that equal input gives equal bytes.
#include "formats/chrome_json/gzip.hpp"

#include <zlib.h>

#include <new>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

class Gzip final : public Sink {
 public:
  explicit Gzip(Sink& sink);
  ~Gzip();

  void write(std::string_view bytes) override;

  /// Writes the rest, and the checksum.
  void finish();

 private:
  void pump(int flush);

  Sink& sink_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{64} << 10);
  z_stream stream_{};
};

Gzip::Gzip(Sink& sink) : sink_(sink) {
  constexpr int gzip_window_bits = 15 + 16;
  constexpr int memory_level = 8;
  // Traces repeat themselves so much that higher levels cost far more than they save.
  if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, gzip_window_bits, memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

Gzip::~Gzip() { deflateEnd(&stream_); }

void Gzip::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, std::size_t{1} << 30);  // zlib counts in 32 bits
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(piece.data()));
    stream_.avail_in = static_cast<uInt>(piece.size());
    pump(Z_NO_FLUSH);
    bytes.remove_prefix(piece.size());
  }
}

void Gzip::finish() { pump(Z_FINISH); }

void Gzip::pump(int flush) {
  do {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
    stream_.avail_out = static_cast<uInt>(buffer_.size());
    deflate(&stream_, flush);  // Fails only on a stream that was not set up.
    sink_.write({buffer_.data(), buffer_.size() - stream_.avail_out});
  } while (stream_.avail_out == 0);
}

}  // namespace

void write_gzip(Sink& file, const std::function<void(Sink&)>& write) {
  Gzip gzip(file);
  write(gzip);
  gzip.finish();
}

}  // namespace formats
RECFN_NAMESPACE_END

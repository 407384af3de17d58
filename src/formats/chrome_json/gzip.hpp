// Compresses a stream on its way to another sink.
#pragma once

#include <zlib.h>

#include <vector>

#include "formats/output.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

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

}  // namespace formats
RECFN_NAMESPACE_END

// Joins the formats, which know no OS, to a file.
#pragma once

#include <recfn/detail/config.hpp>

#include "base/atomic_file.hpp"
#include "formats/output.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

struct FileSink final : Sink {
  explicit FileSink(const std::filesystem::path& path) : file(path) {}

  void write(std::string_view bytes) override { file.write(bytes); }

  base::AtomicFile file;
};

}  // namespace formats
RECFN_NAMESPACE_END

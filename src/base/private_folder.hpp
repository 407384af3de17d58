// A new folder under TMPDIR, which is removed with all in it unless it is kept.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

class PrivateFolder {
 public:
  PrivateFolder()
      : path_(std::filesystem::absolute(std::filesystem::temp_directory_path()) / "recfn-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make '" + path_ + "'");
  }
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder() {
    std::error_code ignored;
    if (!kept_) std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  void keep() { kept_ = true; }

 private:
  std::string path_;
  bool kept_ = false;
};

RECFN_BASE_END

// A folder to save in, and what is saved there.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <recfn/export.hpp>

#include <fstream>
#include <sstream>

#include "model/traces.hpp"

namespace save_tests {

namespace fs = std::filesystem;
using namespace traces;
using recfn::save;

inline constexpr const char* trace_files[] = {"t.json", "t.json.gz", "t.pftrace", "t.folded",
                                              "t.html"};
inline constexpr const char* summary_files[] = {"s.txt", "s.csv", "s.json", "s.prom", "s.html"};

class Save : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(fs::create_directory(folder)); }
  void TearDown() override { fs::remove_all(folder); }

  std::string read(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(folder / name, std::ios::binary).rdbuf();
    return bytes.str();
  }

  template <class Data>
  std::string saved(const Data& data, const std::string& name) const {
    save(data, folder / name);
    return read(name);
  }

  std::ptrdiff_t file_count() const { return std::distance(fs::directory_iterator(folder), {}); }

  const fs::path folder = fs::temp_directory_path() / ("recfn-save-" + std::to_string(getpid()));
};

}  // namespace save_tests

// A folder of a test's own, whose name no code page holds.
#pragma once

#include <gtest/gtest.h>
#include <windows.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace windows_tests {

namespace fs = std::filesystem;

inline constexpr const char* scope_name = "größe 日本";

class InFolder : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directory(folder);
    fs::current_path(folder);
  }
  void TearDown() override {
    fs::current_path(folder.parent_path());
    fs::remove_all(folder);
  }

  static std::string read(const fs::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
  }
  std::ptrdiff_t file_count() const { return std::distance(fs::directory_iterator(folder), {}); }

  const fs::path folder =
      fs::temp_directory_path() / (L"recfn ü 日本 😀 " + std::to_wstring(::GetCurrentProcessId()));
};

inline testing::AssertionResult has(const std::string& text, const std::string& part) {
  return testing::AssertionResult(text.find(part) != std::string::npos)
         << "'" << part << "' in: " << text;
}

}  // namespace windows_tests

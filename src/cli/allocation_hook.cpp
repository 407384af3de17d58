#include "cli/allocation_hook.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

namespace fs = std::filesystem;

// pip puts the command in bin/, and the package in a folder that is named after Python's version.
std::vector<fs::path> folders_for_hook(const fs::path& bin) {
  const fs::path prefix = bin.parent_path();
  std::vector<fs::path> folders{bin / RECFN_BIN_TO_LIB, prefix / "lib", prefix / "recfn/lib"};
  for (const char* lib : {"lib", "lib64"}) {
    std::error_code missing;
    for (const fs::directory_entry& python : fs::directory_iterator(prefix / lib, missing)) {
      if (python.path().filename().native().rfind("python", 0) != 0) continue;
      folders.push_back(python.path() / "site-packages/recfn/lib");
      folders.push_back(python.path() / "dist-packages/recfn/lib");
    }
  }
  return folders;
}

fs::path find_hook() {
  const fs::path bin = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& folder : folders_for_hook(bin)) {
    std::error_code missing;
    fs::path hook = fs::canonical(folder / RECFN_ALLOCATION_HOOK, missing);
    if (!missing) return hook;
  }
  throw std::invalid_argument("--allocations needs " RECFN_ALLOCATION_HOOK ", which is not in " +
                              (bin / RECFN_BIN_TO_LIB).lexically_normal().native() +
                              "; install it with the command");
}

void put_first_in(const char* variable, std::string item) {
  const char* rest = std::getenv(variable);
  if (rest != nullptr && *rest != '\0') item.append(":").append(rest);
  ::setenv(variable, item.c_str(), 1);
}

}  // namespace

void preload_allocation_hook(const fs::path& folder) {
  fs::path hook = find_hook();
  // The loader has no way to quote these.
  if (hook.native().find_first_of(" :") != std::string::npos) {
    const fs::path link = folder / ".allocation-hook";
    fs::create_symlink(hook, link);
    hook = link;
  }
  put_first_in("LD_PRELOAD", hook);
  // Or AddressSanitizer would end a program in which its library is not the first.
  put_first_in("ASAN_OPTIONS", "verify_asan_link_order=0");
}

}  // namespace cli
RECFN_NAMESPACE_END

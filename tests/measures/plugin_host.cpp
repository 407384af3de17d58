// A host that needs only the C library, as Python does. Exits with 0 if its plugin is content.
#include <dlfcn.h>

#include "allocating.hpp"

int main(int /*count*/, char** words) {
  if (words[1] == nullptr) {
    ::dlopen("/no/such/plugin.so", RTLD_NOW);
    std::free(measures_tests::kept(std::aligned_alloc(64, 64)));
    return ::dlerror() != nullptr ? 0 : 1;
  }
  void* plugin = ::dlopen(words[1], RTLD_NOW);
  if (plugin == nullptr) return 2;
  return reinterpret_cast<int (*)()>(::dlsym(plugin, "plugin_allocates"))() == 1 ? 0 : 1;
}

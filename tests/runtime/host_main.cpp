// Runs host.cpp, which is either linked in or loaded as a plugin and unloaded again.
#include <dlfcn.h>

extern "C" __attribute__((weak)) int run_host(const char* argument);

int main(int argc, char** argv) {
  if (run_host != nullptr) return run_host(argc > 1 ? argv[1] : "");
  void* plugin = ::dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) return 1;
  const int code = reinterpret_cast<int (*)(const char*)>(::dlsym(plugin, "run_host"))("");
  ::dlclose(plugin);
  return code;
}

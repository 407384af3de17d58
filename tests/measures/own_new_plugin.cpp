// A plugin with operators of its own, and a constructor that waits for a thread which allocates.
#include <cstdlib>
#include <thread>

#include "allocating.hpp"

namespace {

int own_calls = 0;

// The loader holds its lock meanwhile.
const bool has_waited = [] {
  std::thread([] {
    void* memory = nullptr;
    if (::posix_memalign(&memory, 64, 64) == 0) std::free(measures_tests::kept(memory));
    std::free(measures_tests::kept(std::aligned_alloc(64, 64)));
  }).join();
  return true;
}();

}  // namespace

[[gnu::noinline]] void* operator new[](std::size_t size) { return ++own_calls, std::malloc(size); }
[[gnu::noinline]] void operator delete[](void* memory) noexcept { ++own_calls, std::free(memory); }
void operator delete[](void* memory, std::size_t) noexcept { operator delete[](memory); }

extern "C" int plugin_allocates() {
  // Through the loader's tables, as a call from another file of the plugin would go.
  void* (*volatile allocate)(std::size_t) = &::operator new[];
  void (*volatile release)(void*) = &::operator delete[];
  release(allocate(8));
  return has_waited && own_calls == 2 ? 1 : 0;
}

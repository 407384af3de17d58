// Replaces malloc and new with ones that run a guard under their lock, and abort where a real one
// would deadlock. Nothing in the guard's names tells of that, and the entry points leave no frame.
#include <recfn/record_function.hpp>

#include <cstdlib>

extern "C" void* __libc_malloc(std::size_t);
extern "C" void* __libc_calloc(std::size_t, std::size_t);

namespace {

thread_local bool holds_lock = false;

__attribute__((noinline)) void* take(std::size_t size, bool zeroed) {
  if (holds_lock) std::abort();
  holds_lock = true;
  if (size == 10 || size == 11) {
    RECFN_SCOPE("refill");
  }
  holds_lock = false;
  return zeroed ? __libc_calloc(1, size) : __libc_malloc(size);
}

}  // namespace

extern "C" void* malloc(std::size_t size) noexcept { return take(size, false); }
extern "C" void* calloc(std::size_t nmemb, std::size_t size) noexcept {
  return take(nmemb * size, true);
}
void* operator new(std::size_t size) { return take(size, false); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }

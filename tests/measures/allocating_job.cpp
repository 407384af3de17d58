// A program that does not link the allocation hook. It prints how much room its allocator gives for
// 70 bytes, which tells the allocators apart. Given `exit` or `crash`, it ends before that.
#include <recfn/record_function.hpp>

#include <malloc.h>

#include <cstdio>
#include <string_view>

#include "allocating.hpp"

namespace {

using namespace measures_tests;

// Seven allocations, and 127 times 64 bytes.
void use_every_c_function() {
  allocate(64);
  void* memory = kept(std::calloc(2, 64));
  std::free(kept(std::realloc(memory, 256)));
  std::free(kept(std::aligned_alloc(64, 512)));
  std::free(kept(::memalign(64, 1024)));
  std::free(kept(::valloc(2048)));
  if (::posix_memalign(&memory, 64, 4096) == 0) std::free(kept(memory));
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view ending = argc > 1 ? argv[1] : "";
  {
    RECFN_SCOPE("all");
    {
      RECFN_SCOPE("c");
      use_every_c_function();
    }
    {
      RECFN_SCOPE("new");
      use_every_new();
    }
    RECFN_SCOPE("refused");
    volatile std::size_t too_much = std::size_t{1} << 62;
    allocate(too_much);
    if (ending == "exit") std::exit(0);
  }
  if (ending == "crash") std::abort();
  void* memory = kept(std::malloc(70));
  std::printf("%zu\n", ::malloc_usable_size(memory));
  std::free(memory);
  return new_fails_as_usual() ? 0 : 1;
}

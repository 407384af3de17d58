#include <tracy/Tracy.hpp>

#include "ways.hpp"

namespace bench {
namespace {

BENCH_SCOPE_FUNCTION void zone() {
  ZoneScopedN("subject");
  asm volatile("" : : : "memory");
}

// With no viewer attached, Tracy's queue only grows. Emptying it as its own thread would for a
// viewer lets it reuse memory, without the cost of sending anything.
void empty_the_queue() {
  while (tracy::GetToken()->dequeue_bulk([](auto) {}, [](auto, auto) {}) != 0) {
  }
}

}  // namespace

Way tracy_zone() {
  return {"Tracy zone", &repeat<zone>, [](std::int64_t) {}, &empty_the_queue};
}

}  // namespace bench

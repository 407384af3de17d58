// Guards leave their fence to whoever removes or drains an observer. A missing one would fail only
// once in a long while, so this program stands in for syscall() and counts them.
#include <recfn/observer.hpp>

#include <dlfcn.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>

#include <chrono>
#include <cstdarg>

#include "support/check.hpp"

namespace {

int fences = 0;
int fences_while_active = 0;

}  // namespace

extern "C" long syscall(long number, ...) noexcept {
  std::va_list list;
  va_start(list, number);
  long words[6];
  for (long& word : words) word = va_arg(list, long);
  va_end(list);
  if (number != SYS_membarrier) {
    const auto next = reinterpret_cast<long (*)(long, ...)>(::dlsym(RTLD_NEXT, "syscall"));
    return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  }
  if (static_cast<int>(words[0]) == MEMBARRIER_CMD_PRIVATE_EXPEDITED) {
    ++(recfn::is_active() ? fences_while_active : fences);
  }
  return 0;
}

namespace {

void drain_and_remove_each_fence_after_stopping_the_observer() {
  auto drained = recfn::add_global_observer(recfn::Observer(nullptr, nullptr));
  RECFN_BEGIN("scope").end();
  CHECK_THAT(fences, ==, 0);
  CHECK(drained.drain(std::chrono::seconds(0)));
  CHECK_THAT(fences, ==, 1);

  auto removed = recfn::add_global_observer(recfn::Observer(nullptr, nullptr));
  CHECK(removed.remove());
  CHECK_THAT(fences, ==, 2);
  CHECK_THAT(fences_while_active, ==, 0);
}

}  // namespace

int main(int argc, char** argv) {
  return process::run_cases(argc, argv,
                            {CASE(drain_and_remove_each_fence_after_stopping_the_observer)});
}

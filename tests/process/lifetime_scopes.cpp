// Half of the lifetime test: a scope at each odd moment in the life of a thread and of the process.
// Each prints how many observers saw it, and the program exits with 42.
#include <recfn/record_function.hpp>

#include <pthread.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <thread>

extern thread_local int lifetime_starts;
extern thread_local int lifetime_ends;

namespace {

void probe(const char* moment) {
  lifetime_starts = lifetime_ends = 0;
  { RECFN_DYNAMIC_SCOPE(moment); }
  std::printf("%s %d/%d, ", moment, lifetime_starts, lifetime_ends);
}

struct ProbeAtEnd {
  ~ProbeAtEnd() { probe(moment); }
  const char* moment;
};

struct Static {
  Static() { probe("static constructor"); }
  ProbeAtEnd end{"static destructor"};
} static_object;

__attribute__((destructor)) void after_static_destructors() { probe("last"); }

// A scope in each round of thread-specific destructors, also after recfn has let go of the thread.
// The very last round is left to the sanitizers, which tear down their own state in it.
pthread_key_t key;
void in_each_exit_round(void* value) {
  static int round = 0;
  if (++round == 1) probe("key destructor");
  RECFN_SCOPE("exit round");
  if (round < PTHREAD_DESTRUCTOR_ITERATIONS - 1) ::pthread_setspecific(key, value);
}

std::atomic<bool> running{false};

}  // namespace

int main() {
  ::pthread_key_create(&key, in_each_exit_round);
  // The destructor's scope is the first that this thread has.
  std::thread([] {
    thread_local const ProbeAtEnd end{"cold thread_local"};
    ::pthread_setspecific(key, &key);
  }).join();
  std::thread([] {
    thread_local const ProbeAtEnd end{"warm thread_local"};
    RECFN_SCOPE("warm up");
  }).join();

  std::thread([] {
    for (;; running = true) {
      RECFN_SCOPE("still running at exit");
    }
  }).detach();
  while (!running) std::this_thread::yield();

  thread_local const ProbeAtEnd end{"main thread_local"};
  return 42;
}

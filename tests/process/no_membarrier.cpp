// A sandbox may deny the system call that removal uses to fence other threads, from the start or
// once the program is under way. This program denies it to itself.
#include <recfn/flight_recorder.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/statistics.hpp>

#include <linux/filter.h>
#include <linux/membarrier.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <iterator>
#include <memory>
#include <thread>

#include "support/tally.hpp"

namespace {

void deny_membarrier() {
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{std::size(rules), rules};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) != 0) {
    process::skip("this system has no seccomp filters");
  }
  CHECK(::syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0) == -1 && errno == EPERM);
}

// Runs scopes on another thread for as long as it lives.
class Load {
 public:
  ~Load() {
    done_ = true;
    thread_.join();
  }

 private:
  std::atomic<bool> done_{false};
  std::thread thread_{[this] {
    while (!done_) {
      RECFN_SCOPE("load");
    }
  }};
};

void add_and_remove_under_load() {
  for (int round = 0; round < 100; ++round) {
    const auto tally = std::make_unique<process::Tally>();
    recfn::ObserverHandle handle = recfn::add_global_observer(tally->observer());
    while (tally->ends == 0) std::this_thread::sleep_for(std::chrono::microseconds(20));
    errno = EDOM;
    CHECK(handle.drain(std::chrono::seconds(60)));
    CHECK(handle.remove());
    CHECK(errno == EDOM);
    CHECK_SAW(*tally, tally->starts.load());
  }
}

void removal_waits_for_a_callback() {
  process::Semaphore inside;
  std::atomic<bool> returned{false};
  recfn::ObserverHandle handle;
  handle = recfn::add_global_observer(recfn::Observer([&](const recfn::Call&) {
    inside.post();
    while (handle) std::this_thread::yield();  // Until the removal has begun.
    returned = true;
  }));
  const Load load;
  inside.wait();
  CHECK(handle.remove());
  CHECK(returned);
}

// `midway` runs after the recorders have started and the threads are warm.
void record_exactly(void (*midway)()) {
  recfn::ProfilerOptions profiler_options;
  recfn::FlightRecorderOptions flight_options;
  profiler_options.names = flight_options.names = {"counted"};
  recfn::Profiler profiler(profiler_options);
  const recfn::FlightRecorder recorder(flight_options);
  recfn::Statistics statistics;
  const Load load;
  for (int i = 0; i < 100; ++i) {
    RECFN_SCOPE("counted");
    if (i == 50) midway();
  }
  CHECK_THAT(recorder.snapshot().size(), ==, 100);
  CHECK_THAT(profiler.stop().size(), ==, 100);
  CHECK_THAT(statistics.stop().find("counted")->calls, ==, 100);
  CHECK_THAT(recfn::diagnostics().lost_scopes, ==, 0);
}

void removal_works_when_denied_from_the_start() {
  deny_membarrier();
  removal_waits_for_a_callback();
  const Load load;
  add_and_remove_under_load();
}

void removal_works_when_denied_midway() {
  {
    const Load load;
    add_and_remove_under_load();
    deny_membarrier();
    add_and_remove_under_load();
  }
  removal_waits_for_a_callback();
}

void recorders_lose_nothing_when_denied_from_the_start() {
  deny_membarrier();
  record_exactly([] {});
}

void recorders_lose_nothing_when_denied_midway() { record_exactly(deny_membarrier); }

}  // namespace

int main(int argc, char** argv) {
  return process::run_cases(
      argc, argv,
      {CASE(removal_works_when_denied_from_the_start), CASE(removal_works_when_denied_midway),
       CASE(recorders_lose_nothing_when_denied_from_the_start),
       CASE(recorders_lose_nothing_when_denied_midway)});
}

// Processes that drew alike would all sample the same calls, and miss the same ones. Two fair draws
// of 64 calls are equal once in 2^64.
#include <recfn/observer.hpp>

#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <set>

#include "support/check.hpp"

namespace {

const char* this_program = nullptr;
bool taken = false;

recfn::Observer taker() {
  return recfn::Observer([](const recfn::Call&) { taken = true; });
}

std::uint64_t draw() {
  std::uint64_t pattern = 0;
  for (int i = 0; i < 64; ++i) {
    taken = false;
    RECFN_SCOPE("draw");
    pattern = pattern << 1 | (taken ? 1 : 0);
  }
  return pattern;
}

void write_draw() {
  const std::uint64_t pattern = draw();
  CHECK_THAT(::write(STDOUT_FILENO, &pattern, sizeof pattern), ==, sizeof pattern);
}

std::uint64_t read_draw(void (*writer)()) {
  int ends[2];
  CHECK(::pipe(ends) == 0);
  const int code = process::in_child([&] {
    ::dup2(ends[1], STDOUT_FILENO);
    writer();
  });
  if (code == 77) process::skip("the child could not run");
  CHECK_THAT(code, ==, 0);
  std::uint64_t pattern = 0;
  CHECK_THAT(::read(ends[0], &pattern, sizeof pattern), ==, sizeof pattern);
  ::close(ends[0]);
  ::close(ends[1]);
  return pattern;
}

void forked_children_draw_afresh_even_from_a_seeded_parent() {
  for (const recfn::Observer& observer :
       {taker().sampling(0.5), taker().sampling_roots(0.5), taker().sampling_sites(0.5)}) {
    const auto handle = recfn::add_global_observer(observer);
    recfn::seed_sampling(7);
    draw();
    std::set<std::uint64_t> patterns;
    for (int i = 0; i < 4; ++i) patterns.insert(read_draw(write_draw));
    patterns.insert(draw());
    CHECK_THAT(patterns.size(), ==, 5);
  }
}

void a_seed_from_before_the_first_observer_is_not_inherited() {
  recfn::seed_sampling(7);
  const auto observe = [] {
    const auto handle = recfn::add_global_observer(taker().sampling(0.5));
    write_draw();
  };
  CHECK(read_draw(observe) != read_draw(observe));
}

void two_runs_differ() {
  const auto run = [] {
    ::execl(this_program, this_program, "--draw", nullptr);
    process::skip("this program cannot execute itself, as under an emulator");
  };
  CHECK(read_draw(run) != read_draw(run));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::strcmp(argv[1], "--draw") == 0) {
    const auto handle = recfn::add_global_observer(taker().sampling(0.5));
    write_draw();
    return 0;
  }
  this_program = argv[0];
  return process::run_cases(
      argc, argv,
      {CASE(forked_children_draw_afresh_even_from_a_seeded_parent),
       CASE(a_seed_from_before_the_first_observer_is_not_inherited), CASE(two_runs_differ)});
}

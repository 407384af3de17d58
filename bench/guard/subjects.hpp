// The functions that are timed. All have the same empty body, and none can be inlined.
#pragma once

// Aligned, so that no subject owes its result to where the linker put it.
#define BENCH_SUBJECT __attribute__((noinline, aligned(64)))

namespace bench {

inline void empty_body() { asm volatile("" ::: "memory"); }

void bare();
/// Only the calls that one observer needs: into the library and on to a callback, at both ends.
void four_calls();
void guarded();
void guarded_with_inputs();
void guarded_dynamic();
void guarded_async();
void guarded_at_runtime_site();
void guarded_in_library();

namespace libtorch {

void guarded();
void add_empty_observer(double rate);
void clear_observers();

}  // namespace libtorch
}  // namespace bench

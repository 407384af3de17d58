// A plugin with hidden visibility. It is built twice, with names of the same length, so that the
// second is likely to be loaded just where the first was, with its strings at the same addresses.
#include <recfn/observer.hpp>

#define PLUGIN_API extern "C" __attribute__((visibility("default")))

PLUGIN_API void plugin_work() { RECFN_SCOPE_IN(PLUGIN_NAME " category", PLUGIN_NAME); }

/// How many of 100,000 scopes an observer at this rate sees.
PLUGIN_API int plugin_count_samples(double rate) {
  int count = 0;
  const auto handle = recfn::add_global_observer(
      recfn::Observer([&](const recfn::Call&) { ++count; }).sampling(rate));
  recfn::seed_sampling(1);
  for (int i = 0; i < 100'000; ++i) plugin_work();
  return count;
}

PLUGIN_API bool plugin_reaches_ticket() { return recfn_guards.ticket_offset != 0; }

/// How many scopes an observer that this plugin adds sees while the function runs.
PLUGIN_API int plugin_count_scopes(void (*function)()) {
  int count = 0;
  const auto handle =
      recfn::add_global_observer(recfn::Observer([&](const recfn::Call&) { ++count; }));
  function();
  return count;
}

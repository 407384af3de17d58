// Half of the lifetime test: 8 observers whose handles are static objects, and 8 that are released.
// The link order decides whether they come before or after the objects of lifetime_scopes.cpp.
#include <recfn/observer.hpp>

#include <string>

thread_local int lifetime_starts = 0;
thread_local int lifetime_ends = 0;

namespace {

// The closure owns memory, so that a callback after its destruction would show.
recfn::Observer counter() {
  return recfn::Observer(
      [text = std::string(100, 'x')](const recfn::Call&) {
        ++lifetime_starts;
        return text;
      },
      [](const recfn::Call&, const std::string& text) { lifetime_ends += text.back() == 'x'; });
}

struct Observers {
  Observers() {
    for (recfn::ObserverHandle& handle : handles) {
      handle = recfn::add_global_observer(counter());
      recfn::add_global_observer(counter()).release();
    }
  }
  recfn::ObserverHandle handles[8];
} observers;

}  // namespace

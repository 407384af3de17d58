// An observer that counts its callbacks, and checks that each end gets its own start's state.
#pragma once

#include <recfn/observer.hpp>

#include <atomic>
#include <cstdint>

#include "support/check.hpp"

namespace process {

struct Tally {
  /// Per-call state whose destruction can be counted.
  class State {
   public:
    State(Tally& tally, const recfn::Call& call) : site(call.site_id()), tally_(tally) {
      ++tally_.live_states;
    }
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() { --tally_.live_states; }

    const std::uint32_t site;

   private:
    Tally& tally_;
  };

  recfn::Observer observer() {
    return recfn::Observer(
        [this](const recfn::Call& call) {
          ++starts;
          return State(*this, call);
        },
        [this](const recfn::Call& call, const State& state) {
          CHECK_THAT(call.site_id(), ==, state.site);
          ++ends;
        });
  }

  std::atomic<long> starts{0};
  std::atomic<long> ends{0};
  std::atomic<long> live_states{0};
};

}  // namespace process

/// The tally has seen this many scopes, whole, and none is open.
#define CHECK_SAW(tally, count)                    \
  do {                                             \
    CHECK_THAT((tally).starts.load(), ==, count);  \
    CHECK_THAT((tally).ends.load(), ==, count);    \
    CHECK_THAT((tally).live_states.load(), ==, 0); \
  } while (false)

// Plays sequences of operations against the library and against a plain statement of the promises.
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <random>

#include "core/watch.hpp"

namespace core_test {
namespace {

enum class Step { enter, enter_async, exit_last, exit_first, add, disable, enable, remove, toggle };
constexpr int step_count = 9;

class Game {
 public:
  explicit Game(bool with_ids) : with_ids_(with_ids) {}
  Game(const Game&) = delete;
  Game& operator=(const Game&) = delete;
  ~Game() { recfn::set_enabled(true); }

  // `pick` says which observer is meant.
  void play(Step step, std::size_t pick) {
    Watcher* watcher = watchers_.empty() ? nullptr : &watchers_[pick % watchers_.size()];
    if (step == Step::enter || step == Step::enter_async) enter(step == Step::enter_async);
    if (step == Step::exit_last && !open_.empty()) exit(open_.size() - 1);
    if (step == Step::exit_first && !open_.empty()) exit(0);
    if (step == Step::add && watchers_.size() < 6) add(pick % 2 == 0);
    if (step == Step::toggle) recfn::set_enabled(guards_on_ = !guards_on_);
    if (watcher == nullptr) return;
    if (step == Step::disable) drain(*watcher);
    if (step == Step::enable) {
      watcher->handle.enable();
      watcher->enabled = true;
    }
    if (step == Step::remove) watchers_.erase(watchers_.begin() + (watcher - watchers_.data()));
  }

  void finish() {
    while (!open_.empty()) exit(open_.size() - 1);
    EXPECT_EQ(seen_, expected_);
    EXPECT_EQ(states_.use_count(), 1);
  }

 private:
  struct Watcher {
    int number;
    bool enabled;
    ObserverHandle handle;
  };

  struct Open {
    int number = 0;
    bool async = false;
    std::uint64_t id = 0;
    std::vector<int> started_by{};
    std::unique_ptr<recfn::RecordFunction> guard{};
    recfn::AsyncRecordFunction async_guard{};

    bool was_started_by(int watcher) const {
      return std::find(started_by.begin(), started_by.end(), watcher) != started_by.end();
    }
  };

  static std::string word(int watcher, char sign, int scope) {
    return std::to_string(watcher) + sign + std::to_string(scope) + ' ';
  }

  std::uint64_t parent_for(int watcher) const {
    for (auto scope = open_.rbegin(); scope != open_.rend(); ++scope) {
      if (!scope->async && scope->was_started_by(watcher)) return scope->id;
    }
    return 0;
  }

  void add(bool global) {
    const int number = watchers_made_++;
    Observer observer(
        [this, number](const Call& call) {
          EXPECT_EQ(call.parent_id(), parent_for(number));
          entering_id_ = call.id();
          seen_ += word(number, '+', scopes_made_);
          return std::make_pair(scopes_made_, states_);
        },
        [this, number](const Call&, const auto& state) {
          seen_ += word(number, '-', state.first);
        });
    observer.needs_ids(with_ids_);
    watchers_.push_back({number, true,
                         global ? recfn::add_global_observer(std::move(observer))
                                : recfn::add_thread_observer(std::move(observer))});
  }

  void enter(bool async) {
    Open scope{++scopes_made_, async};
    for (const Watcher& watcher : watchers_) {
      if (!watcher.enabled || !guards_on_) continue;
      scope.started_by.push_back(watcher.number);
      expected_ += word(watcher.number, '+', scope.number);
    }
    if (async) {
      scope.async_guard = RECFN_BEGIN_ASYNC("scope");
    } else {
      scope.guard = std::make_unique<recfn::RecordFunction>(RECFN_BEGIN("scope"));
    }
    scope.id = entering_id_;
    open_.push_back(std::move(scope));
  }

  void exit(std::size_t index) {
    const Open scope = std::move(open_[index]);
    open_.erase(open_.begin() + static_cast<std::ptrdiff_t>(index));
    for (auto watcher = watchers_.rbegin(); watcher != watchers_.rend(); ++watcher) {
      if (scope.was_started_by(watcher->number))
        expected_ += word(watcher->number, '-', scope.number);
    }
  }

  void drain(Watcher& watcher) {
    const bool owed = std::any_of(open_.begin(), open_.end(), [&](const Open& scope) {
      return scope.was_started_by(watcher.number);
    });
    EXPECT_EQ(watcher.handle.drain(std::chrono::seconds(0)), !owed);
    watcher.enabled = false;
  }

  bool with_ids_;
  bool guards_on_ = true;
  int watchers_made_ = 0;
  int scopes_made_ = 0;
  std::uint64_t entering_id_ = 0;
  std::string seen_;
  std::string expected_;
  std::shared_ptr<int> states_ = std::make_shared<int>();
  std::vector<Watcher> watchers_;
  std::vector<Open> open_;
};

TEST(Order, EverySequenceOfFiveStepsKeepsThePromises) {
  constexpr int sequences = step_count * step_count * step_count * step_count * step_count;
  for (int sequence = 0; sequence < sequences && !HasFailure(); ++sequence) {
    SCOPED_TRACE(sequence);
    Game game(false);
    for (int place = 1; place < sequences; place *= step_count) {
      game.play(static_cast<Step>(sequence / place % step_count), 0);
    }
    game.finish();
  }
}

TEST(Order, LongRandomSequencesKeepThePromises) {
  for (unsigned seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Game game(seed % 2 == 0);
    for (int i = 0; i < 300; ++i) {
      // Mostly scopes, so that the quick path is reached between changes.
      game.play(static_cast<Step>(random() % (i % 4 == 0 ? step_count : 4)), random());
    }
    game.finish();
  }
}

}  // namespace
}  // namespace core_test

// A guard without thread-local caching: each scope asks a registry under a mutex who is listening.
#pragma once

#include <cstddef>

namespace bench {

struct Callbacks {
  void (*start)(const char* name);
  void (*end)(const char* name);
};

/// False if the registry is full.
bool add_locked_observer(Callbacks callbacks);
void clear_locked_observers();

class LockedGuard {
 public:
  static constexpr std::size_t capacity = 4;

  explicit LockedGuard(const char* name);
  LockedGuard(const LockedGuard&) = delete;
  LockedGuard& operator=(const LockedGuard&) = delete;
  ~LockedGuard() {
    while (count_ != 0) started_[--count_].end(name_);
  }

 private:
  const char* name_;
  std::size_t count_ = 0;
  Callbacks started_[capacity];
};

}  // namespace bench

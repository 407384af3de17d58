#include "locked_registry.hpp"

#include <mutex>
#include <vector>

namespace bench {
namespace {

std::mutex registry_lock;
std::vector<Callbacks> registry;

}  // namespace

bool add_locked_observer(Callbacks callbacks) {
  const std::lock_guard<std::mutex> lock(registry_lock);
  if (registry.size() == LockedGuard::capacity) return false;
  registry.push_back(callbacks);
  return true;
}

void clear_locked_observers() {
  const std::lock_guard<std::mutex> lock(registry_lock);
  registry.clear();
}

LockedGuard::LockedGuard(const char* name) : name_(name) {
  {
    const std::lock_guard<std::mutex> lock(registry_lock);
    for (const Callbacks& callbacks : registry) started_[count_++] = callbacks;
  }
  for (std::size_t i = 0; i < count_; ++i) started_[i].start(name);
}

}  // namespace bench

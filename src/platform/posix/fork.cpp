#include "platform/fork.hpp"

#include <pthread.h>

#include "base/errno_keeper.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

pthread_mutex_t fork_mutex = PTHREAD_MUTEX_INITIALIZER;
ForkListener* oldest_listener = nullptr;

}  // namespace

bool prepare_for_forks() noexcept {
  // Unlike a guarded static, this is not left locked by a fork.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static bool prepared = false;
  ::pthread_once(&once, [] {
    const base::ErrnoKeeper keeper;
    prepared =
        ::pthread_atfork([] { ::pthread_mutex_lock(&fork_mutex); },
                         [] { ::pthread_mutex_unlock(&fork_mutex); }, &ForkListener::tell_all) == 0;
  });
  return prepared;
}

ForkLock::ForkLock() noexcept {
  prepare_for_forks();
  ::pthread_mutex_lock(&fork_mutex);
}

ForkLock::ForkLock(IfFree) noexcept : held_(::pthread_mutex_trylock(&fork_mutex) == 0) {}

ForkLock::~ForkLock() {
  if (held_) ::pthread_mutex_unlock(&fork_mutex);
}

ForkListener::ForkListener(Function function, void* context) noexcept
    : function_(function), context_(context) {
  const ForkLock lock;
  ForkListener** link = &oldest_listener;
  while (*link != nullptr) link = &(*link)->next_;
  *link = this;
}

ForkListener::~ForkListener() {
  const ForkLock lock;
  ForkListener** link = &oldest_listener;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

void* ForkListener::find(Function function, bool (*accepts)(void*)) noexcept {
  for (ForkListener* each = oldest_listener; each != nullptr; each = each->next_) {
    if (each->function_ == function && accepts(each->context_)) return each->context_;
  }
  return nullptr;
}

void ForkListener::tell_all() noexcept {
  ::pthread_mutex_unlock(&fork_mutex);
  for (ForkListener* each = oldest_listener; each != nullptr; each = each->next_) {
    each->function_(each->context_);
  }
}

}  // namespace platform
RECFN_NAMESPACE_END

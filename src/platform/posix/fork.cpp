#include "platform/fork.hpp"

#include <pthread.h>

#include <atomic>

#include "base/errno_keeper.hpp"
#include "platform/posix/call_stack.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

pthread_mutex_t fork_mutex = PTHREAD_MUTEX_INITIALIZER;
ForkListener* oldest_listener = nullptr;

std::atomic<bool> follows_daemons{false};
// Under the mutex: the first id of a process that is calling daemon(), else 0.
std::uint32_t turning_daemon = 0;
// Written only while the process has one thread.
std::uint32_t daemon_id = 0;
std::uint32_t daemon_first_id = 0;

void before_fork() {
  const bool by_daemon = follows_daemons.load() && in_daemon_call();
  ::pthread_mutex_lock(&fork_mutex);
  turning_daemon = by_daemon ? first_process_id() : 0;
}

}  // namespace

void follow_daemons() noexcept { follows_daemons.store(true); }

std::uint32_t first_process_id() noexcept {
  const std::uint32_t id = process_id();
  return id == daemon_id ? daemon_first_id : id;
}

bool fork_continues_run() noexcept { return daemon_id != 0; }

bool prepare_for_forks() noexcept {
  // Unlike a guarded static, this is not left locked by a fork.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static bool prepared = false;
  ::pthread_once(&once, [] {
    const base::ErrnoKeeper keeper;
    prepared = ::pthread_atfork(
                   &before_fork, [] { ::pthread_mutex_unlock(&fork_mutex); },
                   &ForkListener::tell_all) == 0;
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
  daemon_id = turning_daemon != 0 ? process_id() : 0;
  daemon_first_id = turning_daemon;
  ::pthread_mutex_unlock(&fork_mutex);
  for (ForkListener* each = oldest_listener; each != nullptr; each = each->next_) {
    each->function_(each->context_);
  }
}

}  // namespace platform
RECFN_NAMESPACE_END

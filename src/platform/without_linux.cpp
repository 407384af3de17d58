// Every other system does without these.
#include "platform/clock.hpp"
#include "platform/job.hpp"
#include "platform/memory.hpp"
#include "platform/modules.hpp"
#include "platform/own_thread.hpp"
#include "platform/resident_memory.hpp"
#include "platform/scheduler.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

bool system_trusts_counter(std::string_view, bool cpu_claims_steady) noexcept {
  return cpu_claims_steady;
}

std::string job_id(std::string_view, std::string_view) { return {}; }

std::string_view find_new_module_with(std::string_view, std::string_view, char*,
                                      std::size_t) noexcept {
  return {};
}

bool is_counted_by_system(std::uint32_t) noexcept { return false; }

void run_with_own_descriptors(const std::function<void()>& work) { work(); }

void* allocate_resident_pages(std::size_t bytes) noexcept { return allocate_pages(bytes); }

void prefer_huge_pages(void*, std::size_t) noexcept {}

ThreadSwitches thread_switches() noexcept { return {}; }

}  // namespace platform
RECFN_NAMESPACE_END

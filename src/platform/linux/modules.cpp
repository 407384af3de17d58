#include "platform/modules.hpp"

#include <link.h>

#include <atomic>
#include <cstring>

#include "base/errno_keeper.hpp"
#include "platform/fork.hpp"
#include "platform/linux/system_file.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

std::atomic<unsigned long long> modules_seen{0};
std::atomic<bool> loader_may_be_locked{false};

// Another thread of the parent may have held the loader's lock.
void distrust_loader_after_threads() {
  if (!has_had_one_thread()) loader_may_be_locked.store(true);
}

__attribute__((constructor(101))) void watch_loader_over_forks() {
  listen_to_forks_for_good<distrust_loader_after_threads>();
}

// The names of the symbols that the loader knows of.
std::string_view dynamic_strings(const dl_phdr_info& module) noexcept {
  ElfW(Addr) address = 0;
  std::size_t size = 0;
  for (const auto* header = module.dlpi_phdr; header != module.dlpi_phdr + module.dlpi_phnum;
       ++header) {
    if (header->p_type != PT_DYNAMIC) continue;
    for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(module.dlpi_addr + header->p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_STRTAB) address = entry->d_un.d_ptr;
      if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
    }
  }
  if (address == 0) return "";
  // Some loaders relocate the entry, and some do not.
  if (address < module.dlpi_addr) address += module.dlpi_addr;
  return {reinterpret_cast<const char*>(address), size};
}

}  // namespace

std::string_view find_new_module_with(std::string_view symbol, std::string_view last_resort,
                                      char* path, std::size_t size) noexcept {
  if (loader_may_be_locked.load() || is_process_copy()) return {};
  std::size_t found = 0;
  bool first = true;
  auto visit = [&](const dl_phdr_info& module) {
    if (first && modules_seen.exchange(module.dlpi_adds) == module.dlpi_adds) return true;
    first = false;
    const std::string_view strings = dynamic_strings(module);
    if (::memmem(strings.data(), strings.size(), symbol.data(), symbol.size()) == nullptr) {
      return false;
    }
    const std::string_view name = *module.dlpi_name != '\0' ? module.dlpi_name : process_name();
    found = name.copy(path, size);
    return name.find(last_resort) == std::string_view::npos;
  };
  const base::ErrnoKeeper keeper;
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* context) {
        return (*static_cast<decltype(visit)*>(context))(*module) ? 1 : 0;
      },
      &visit);
  return {path, found};
}

}  // namespace platform
RECFN_NAMESPACE_END

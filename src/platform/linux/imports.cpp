#include "platform/linux/imports.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "base/errno_keeper.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

#if defined(__x86_64__)
constexpr std::uint32_t import_types[] = {R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT};
#elif defined(__aarch64__)
constexpr std::uint32_t import_types[] = {R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT};
#else
constexpr std::uint32_t import_types[] = {~0U, ~0U};
#endif

class Module {
 public:
  explicit Module(const dl_phdr_info& info) noexcept : base_(info.dlpi_addr) {
    for (const auto* header = info.dlpi_phdr; header != info.dlpi_phdr + info.dlpi_phnum;
         ++header) {
      const std::uintptr_t start = base_ + header->p_vaddr;
      if (header->p_type == PT_DYNAMIC) dynamic_ = reinterpret_cast<const ElfW(Dyn)*>(start);
      if (header->p_type != PT_GNU_RELRO) continue;
      read_only_from_ = page_of(start);
      read_only_until_ = page_of(start + header->p_memsz);
    }
  }

  void redirect(std::initializer_list<Redirection> redirections) const noexcept {
    const auto* symbols = table<ElfW(Sym)>(DT_SYMTAB);
    const char* names = table<char>(DT_STRTAB);
    if (symbols == nullptr || names == nullptr) return;
    for (const auto& [place, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
      const auto* first = table<Elf64_Rela>(place);
      for (std::size_t i = 0; first != nullptr && i < entry(size) / sizeof *first; ++i) {
        const auto type = ELF64_R_TYPE(first[i].r_info);
        if (type != import_types[0] && type != import_types[1]) continue;
        const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(first[i].r_info)];
        for (const Redirection& each : redirections) {
          if (symbol.st_shndx == SHN_UNDEF && each.name == names + symbol.st_name)
            store(base_ + first[i].r_offset, each.function);
        }
      }
    }
  }

 private:
  static std::uintptr_t page_size() noexcept {
    return static_cast<std::uintptr_t>(::getpagesize());
  }
  static std::uintptr_t page_of(std::uintptr_t address) noexcept { return address & -page_size(); }

  std::uintptr_t entry(int tag) const noexcept {
    for (const ElfW(Dyn)* each = dynamic_; each != nullptr && each->d_tag != DT_NULL; ++each) {
      if (each->d_tag == tag) return each->d_un.d_val;
    }
    return 0;
  }

  // Some loaders relocate the entry, and some do not.
  template <class Item>
  const Item* table(int tag) const noexcept {
    const std::uintptr_t address = entry(tag);
    return reinterpret_cast<const Item*>(address != 0 && address < base_ ? address + base_
                                                                         : address);
  }

  void store(std::uintptr_t slot, void* function) const noexcept {
    void* page = reinterpret_cast<void*>(page_of(slot));
    const bool read_only = slot >= read_only_from_ && slot < read_only_until_;
    if (read_only && ::mprotect(page, page_size(), PROT_READ | PROT_WRITE) != 0) return;
    __atomic_store_n(reinterpret_cast<void**>(slot), function, __ATOMIC_RELEASE);
    if (read_only) ::mprotect(page, page_size(), PROT_READ);
  }

  std::uintptr_t base_;
  const ElfW(Dyn) * dynamic_ = nullptr;
  std::uintptr_t read_only_from_ = 0;
  std::uintptr_t read_only_until_ = 0;
};

}  // namespace

void redirect_imports(std::initializer_list<Redirection> redirections) noexcept {
  const base::ErrnoKeeper keeper;
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* context) {
        Module(*info).redirect(*static_cast<std::initializer_list<Redirection>*>(context));
        return 0;
      },
      &redirections);
}

}  // namespace platform
RECFN_NAMESPACE_END

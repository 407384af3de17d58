#include "platform/linux/own_symbols.hpp"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <cstring>

namespace recfn_hook {
namespace {

using Address = ElfW(Addr);
using Symbol = ElfW(Sym);
using Choice = bool (*)(const char*);

/// A program or a library as it is loaded.
class Module {
 public:
  explicit Module(const dl_phdr_info& info) : info_(info) {
    for (int i = 0; i < info.dlpi_phnum; ++i) {
      if (info.dlpi_phdr[i].p_type == PT_DYNAMIC)
        dynamic_ = reinterpret_cast<const ElfW(Dyn)*>(info.dlpi_addr + info.dlpi_phdr[i].p_vaddr);
    }
  }

  /// Null if the address is another module's.
  const ElfW(Phdr) * segment_with(Address address) const {
    for (int i = 0; i < info_.dlpi_phnum; ++i) {
      const ElfW(Phdr)& segment = info_.dlpi_phdr[i];
      if (segment.p_type == PT_LOAD &&
          address - info_.dlpi_addr - segment.p_vaddr < segment.p_memsz)
        return &segment;
    }
    return nullptr;
  }

  bool needs_hook() const {
    for (const ElfW(Dyn)* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_NEEDED &&
          std::strstr(text(entry->d_un.d_val), "librecfn-allocations") != nullptr)
        return true;
    }
    return false;
  }

  /// Through the PLT, whose entries the loader may have yet to bind.
  bool calls_any(Choice is_chosen) const {
    const std::size_t step = value(DT_PLTREL) == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    for (std::size_t offset = 0; offset < value(DT_PLTRELSZ); offset += step) {
      const auto info = table<const ElfW(Rel)>(DT_JMPREL, offset)->r_info;
      const Symbol& symbol = table<Symbol>(DT_SYMTAB)[info >> (sizeof info == 8 ? 32 : 8)];
      if (symbol.st_shndx == SHN_UNDEF && is_chosen(text(symbol.st_name))) return true;
    }
    return false;
  }

  /// The loader ignores a local symbol. The change is to this process's private copy of the page.
  void make_local(Choice is_chosen) const {
    if (value(DT_HASH) == 0) return;
    auto* const begin = table<Symbol>(DT_SYMTAB);
    Symbol* const end = begin + table<const Elf_Symndx>(DT_HASH)[1];
    const Address first_page = reinterpret_cast<Address>(begin) & ~(::getauxval(AT_PAGESZ) - 1);
    const auto flags = segment_with(reinterpret_cast<Address>(begin))->p_flags;
    const int usual =
        PROT_READ | ((flags & PF_W) != 0 ? PROT_WRITE : 0) | ((flags & PF_X) != 0 ? PROT_EXEC : 0);
    const auto protect = [&](int protection) {
      return ::mprotect(reinterpret_cast<void*>(first_page),
                        reinterpret_cast<Address>(end) - first_page, protection) == 0;
    };
    if (!protect(usual | PROT_WRITE)) return;
    for (Symbol* symbol = begin; symbol != end; ++symbol) {
      if (is_chosen(text(symbol->st_name))) symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
    }
    protect(usual);
  }

 private:
  Address value(int tag) const {
    for (const ElfW(Dyn)* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_ptr;
    }
    return 0;
  }
  // Only some loaders add the module's address to these entries.
  template <class Entry>
  Entry* table(int tag, std::size_t offset = 0) const {
    const Address address = value(tag);
    return reinterpret_cast<Entry*>(address + offset +
                                    (address < info_.dlpi_addr ? info_.dlpi_addr : 0));
  }
  const char* text(std::size_t offset) const { return table<const char>(DT_STRTAB, offset); }

  const dl_phdr_info& info_;
  const ElfW(Dyn) * dynamic_ = nullptr;
};

int is_callers_module(dl_phdr_info* info, std::size_t /*size*/, void* choice) {
  const Module module(*info);
  return module.needs_hook() && module.calls_any(*static_cast<Choice*>(choice)) ? 1 : 0;
}

int withdraw_if_own_module(dl_phdr_info* info, std::size_t /*size*/, void* choice) {
  const Module module(*info);
  if (module.segment_with(reinterpret_cast<Address>(&withdraw_if_own_module)) == nullptr) return 0;
  module.make_local(*static_cast<Choice*>(choice));
  return 1;
}

}  // namespace

void withdraw_symbols(Choice is_chosen) {
  const int saved = errno;
  void* const choice = static_cast<void*>(&is_chosen);
  if (::dl_iterate_phdr(is_callers_module, choice) == 0)
    ::dl_iterate_phdr(withdraw_if_own_module, choice);
  errno = saved;
}

}  // namespace recfn_hook

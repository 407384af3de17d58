#include "platform/host_allocator.hpp"

#include <link.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <new>

#include "platform/linux/call_instruction.hpp"
#include "platform/linux/raw_stack.hpp"
#include "platform/posix/call_stack.hpp"

// Each exists only with its library: glibc, jemalloc, tcmalloc, mimalloc, and the sanitizers.
extern "C" {
#define RECFN_WEAK __attribute__((weak, visibility("default")))
RECFN_WEAK const char* gnu_get_libc_version() noexcept;
RECFN_WEAK void mallctl();
RECFN_WEAK void tc_malloc();
RECFN_WEAK void mi_malloc();
RECFN_WEAK void __sanitizer_get_allocated_size();
#undef RECFN_WEAK
}

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

template <class Function>
std::uintptr_t address_of(Function* function) noexcept {
  return reinterpret_cast<std::uintptr_t>(function);
}

// Its place in the loader's list, where the program is 0.
int module_holding(std::uintptr_t address) noexcept {
  struct Search {
    std::uintptr_t address;
    int passed;
  } search{address, 0};
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* context) {
        Search& self = *static_cast<Search*>(context);
        for (int i = 0; i < module->dlpi_phnum; ++i) {
          const ElfW(Phdr)& part = module->dlpi_phdr[i];
          if (part.p_type == PT_LOAD &&
              self.address - module->dlpi_addr - part.p_vaddr < part.p_memsz)
            return 1;
        }
        ++self.passed;
        return 0;
      },
      &search);
  return search.passed;
}

bool may_have_guards = true;
bool is_programs_own = false;

// Now, since the loader may be locked later.
__attribute__((constructor(101))) void note_whose_allocator_it_is() {
  const int of_malloc = module_holding(address_of(&::malloc));
  const int of_new = module_holding(address_of<void*(std::size_t)>(&::operator new));
  const int c_library = module_holding(address_of(&gnu_get_libc_version));
  const int cpp_library = module_holding(address_of(&std::get_new_handler));
  may_have_guards =
      of_malloc != c_library || of_new != cpp_library || of_malloc == 0 || of_new == 0;
  is_programs_own = ((of_malloc == 0 && c_library != 0) || (of_new == 0 && cpp_library != 0)) &&
                    &mallctl == nullptr && &tc_malloc == nullptr && &mi_malloc == nullptr &&
                    &__sanitizer_get_allocated_size == nullptr;
}

template <class... Rest>
bool is_form_of_new(std::uintptr_t function) noexcept {
  return function == address_of<void*(std::size_t, Rest...)>(&::operator new) ||
         function == address_of<void*(std::size_t, Rest...)>(&::operator new[]);
}

template <class... Rest>
bool is_form_of_delete(std::uintptr_t function) noexcept {
  return function == address_of<void(void*, Rest...) noexcept>(&::operator delete) ||
         function == address_of<void(void*, Rest...) noexcept>(&::operator delete[]);
}

bool may_lock_heap(std::uintptr_t function) noexcept {
  using Alignment = std::align_val_t;
  using NoThrow = const std::nothrow_t&;
  const std::uintptr_t of_c[] = {
      address_of(&::malloc),        address_of(&::calloc),   address_of(&::realloc),
      address_of(&::free),          address_of(&::memalign), address_of(&::posix_memalign),
      address_of(&::aligned_alloc), address_of(&::valloc),   address_of(&::fork)};
#if defined(__cpp_sized_deallocation)
  if (is_form_of_delete<std::size_t>(function) ||
      is_form_of_delete<std::size_t, Alignment>(function))
    return true;
#endif
  return std::find(std::begin(of_c), std::end(of_c), function) != std::end(of_c) ||
         is_form_of_new<>(function) || is_form_of_new<NoThrow>(function) ||
         is_form_of_new<Alignment>(function) || is_form_of_new<Alignment, NoThrow>(function) ||
         is_form_of_delete<>(function) || is_form_of_delete<Alignment>(function);
}

bool is_called_from_allocator() noexcept {
  // A tail call leaves no frame, and the cold part of a function has a start of its own.
  return any_caller(128, [](_Unwind_Context* frame) {
    return may_lock_heap(_Unwind_GetRegionStart(frame)) ||
           may_lock_heap(function_called_before(_Unwind_GetIP(frame)));
  });
}

}  // namespace

bool allocator_may_have_guards() noexcept { return may_have_guards; }

bool has_programs_own_allocator() noexcept { return is_programs_own; }

// The unwinder is the last resort: a handler may have interrupted it, and a fiber's stack may end
// in an address that it cannot read.
bool caller_may_hold_heap() noexcept {
  return stack_holds_signal_frame() ||
         (may_have_guards && is_on_threads_own_stack() && is_called_from_allocator());
}

}  // namespace platform
RECFN_NAMESPACE_END

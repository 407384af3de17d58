#include "platform/thread.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/errno_keeper.hpp"
#include "base/windows/api.hpp"
#include "platform/windows/loading.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

// With these values it needs no constructor, which would run after the library has used it.
struct ExitHookEntry {
  DWORD index = 0;
  std::atomic<void (*)(void*)> function{nullptr};
};

ExitHookEntry exit_hooks[4];
std::atomic<std::size_t> exit_hooks_made{0};

// A callback of fiber-local storage would come too early, and for each fiber that is deleted.
void NTAPI run_exit_hooks(void*, DWORD reason, void*) {
  if (reason != DLL_THREAD_DETACH) return;
  base::set_exiting_thread(::GetCurrentThreadId());
  constexpr int rounds_as_in_posix = 4;
  for (int round = 0; round < rounds_as_in_posix; ++round) {
    for (const ExitHookEntry& hook : exit_hooks) {
      const auto function = hook.function.load();
      void* argument = function != nullptr ? ::TlsGetValue(hook.index) : nullptr;
      if (argument == nullptr) continue;
      ::TlsSetValue(hook.index, nullptr);
      function(argument);
    }
  }
  base::set_exiting_thread(0);
}

// These two came with Windows 10. They are looked up as the library is loaded, since that takes the
// loader's lock.
using GetDescription = HRESULT WINAPI(HANDLE, wchar_t**);
using SetDescription = HRESULT WINAPI(HANDLE, const wchar_t*);
GetDescription* get_description = nullptr;
SetDescription* set_description = nullptr;

// As many whole characters as fit.
std::string_view copy_name_of(HANDLE thread, char* name) noexcept {
  name[0] = '\0';
  wchar_t* wide = nullptr;
  if (get_description == nullptr || FAILED(get_description(thread, &wide))) return {};
  constexpr int room = os_thread_name_bytes - 1;
  int size = 0;
  for (int units = std::min(::lstrlenW(wide), room); size == 0 && units > 0; --units) {
    size = ::WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, units, name, room, nullptr,
                                 nullptr);
  }
  ::LocalFree(wide);
  name[size] = '\0';
  return name;
}

}  // namespace

// The linker sorts these sections by name, which puts this after the C++ runtime's callbacks.
#ifdef _MSC_VER
#pragma comment(linker, "/include:_tls_used")
#pragma section(".CRT$XLY", read)
__declspec(allocate(".CRT$XLY"))
#else
__attribute__((section(".CRT$XLY"), used))
#endif
    extern const PIMAGE_TLS_CALLBACK on_thread_detach = &run_exit_hooks;

void look_up_thread_functions() noexcept {
  const HMODULE system = ::GetModuleHandleW(L"kernelbase.dll");
  get_description = base::find_function<GetDescription>(system, "GetThreadDescription");
  set_description = base::find_function<SetDescription>(system, "SetThreadDescription");
}

#ifndef RECFN_TOKEN_IS_THREAD_BLOCK
RECFN_DETAIL_NOINLINE std::uintptr_t thread_token() noexcept {
  return reinterpret_cast<std::uintptr_t>(NtCurrentTeb());
}
#endif

std::uint32_t thread_id() noexcept { return ::GetCurrentThreadId(); }

void read_own_thread_name(char* name) noexcept {
  const base::ErrnoKeeper keeper;
  copy_name_of(::GetCurrentThread(), name);
}

void set_own_thread_name(const char* name) noexcept {
  wchar_t wide[os_thread_name_bytes] = {};
  std::copy_n(name, std::min(std::strlen(name), os_thread_name_bytes - 1), wide);
  if (set_description != nullptr) set_description(::GetCurrentThread(), wide);
}

std::string_view read_thread_name(std::uint32_t thread_id, char (&buffer)[16]) noexcept {
  const base::ErrnoKeeper keeper;
  const HANDLE thread = ::OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, thread_id);
  if (thread == nullptr) return {};
  const std::string_view name = copy_name_of(thread, buffer);
  ::CloseHandle(thread);
  return name;
}

bool ThreadExitHook::create(void (*function)(void*)) noexcept {
  const std::size_t place = exit_hooks_made.fetch_add(1);
  if (place >= std::size(exit_hooks)) return false;
  key_ = exit_hooks[place].index = ::TlsAlloc();
  if (key_ == TLS_OUT_OF_INDEXES) return false;
  exit_hooks[place].function.store(function);
  return true;
}

bool ThreadExitHook::arm(void* argument) const noexcept {
  const base::ErrnoKeeper keeper;
  return ::TlsSetValue(static_cast<DWORD>(key_), argument) != 0;
}

void sleep_for(std::chrono::nanoseconds time) noexcept {
  ::Sleep(static_cast<DWORD>(std::chrono::ceil<std::chrono::milliseconds>(time).count()));
}

void yield() noexcept { ::SwitchToThread(); }

}  // namespace platform
RECFN_NAMESPACE_END

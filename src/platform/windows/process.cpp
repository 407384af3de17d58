#include "platform/process.hpp"

#include <cstdlib>
#include <iterator>
#include <utility>

#include "base/errno_keeper.hpp"
#include "base/path_text.hpp"
#include "base/windows/api.hpp"
#include "platform/windows/loading.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

char program_name[3 * MAX_PATH];
void (*exit_function)() = nullptr;
BOOLEAN(NTAPI* is_shutting_down)() = nullptr;

// Without its folder and its extension.
void note_program_name() noexcept {
  wchar_t buffer[1024];
  std::wstring_view name(buffer, ::GetModuleFileNameW(nullptr, buffer, std::size(buffer)));
  name.remove_prefix(name.rfind(L'\\') + 1);
  name = name.substr(0, name.rfind(L'.'));
  ::WideCharToMultiByte(CP_UTF8, 0, name.data(), static_cast<int>(name.size()), program_name,
                        sizeof program_name - 1, nullptr, nullptr);
}

void call_unless_too_late() {
  if (!other_threads_were_killed()) exit_function();
}

}  // namespace

void prepare_process() noexcept {
  const base::ErrnoKeeper keeper;
  // Threads keep pointers into the library, so whichever module holds it must stay loaded.
  HMODULE own = nullptr;
  ::GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       reinterpret_cast<const wchar_t*>(&exit_function), &own);
  note_program_name();
  is_shutting_down = base::find_function<BOOLEAN NTAPI()>(::GetModuleHandleW(L"ntdll.dll"),
                                                          "RtlDllShutdownInProgress");
  look_up_thread_functions();
}

std::uint32_t process_id() noexcept { return ::GetCurrentProcessId(); }

bool is_process_copy() noexcept { return false; }

// Only a forked child asks.
bool has_ended(std::uint32_t /*process*/) noexcept { return false; }

std::string_view process_name() noexcept { return program_name; }

std::string trusted_variable(const char* name) {
  const base::ErrnoKeeper keeper;
  constexpr DWORD longest = 32767;
  std::wstring value(longest, L'\0');
  value.resize(::GetEnvironmentVariableW(base::to_utf16(name).c_str(), value.data(), longest));
  return value.size() < longest ? base::to_utf8(value) : "";
}

void leave_variable_for_children(const char* name, const std::string& value) {
  const base::ErrnoKeeper keeper;
  ::SetEnvironmentVariableW(base::to_utf16(name).c_str(), base::to_utf16(value).c_str());
}

bool host_ignores_environment() noexcept {
  const base::ErrnoKeeper keeper;
  const auto list_modules = base::find_function<BOOL WINAPI(HANDLE, HMODULE*, DWORD, DWORD*)>(
      ::GetModuleHandleW(L"kernel32.dll"), "K32EnumProcessModules");
  HMODULE modules[1024] = {};
  DWORD needed = 0;
  if (list_modules != nullptr)
    list_modules(::GetCurrentProcess(), modules, sizeof modules, &needed);
  for (const HMODULE module : modules) {
    if (base::find_function<void()>(module, "recfn_ignores_environment") != nullptr) return true;
  }
  return false;
}

bool other_threads_were_killed() noexcept {
  return is_shutting_down != nullptr && is_shutting_down();
}

// In a DLL, atexit() adds to a list of the DLL's own, which is run too late. exit() runs that of
// the program's C runtime, which need not be this module's.
bool call_at_exit(void (*function)()) noexcept {
  const base::ErrnoKeeper keeper;
  exit_function = function;
  bool added = false;
  for (const auto& [runtime, name] :
       {std::pair(L"ucrtbase.dll", "_crt_atexit"), {L"msvcrt.dll", "atexit"}}) {
    const auto add = base::find_function<int(void (*)())>(::GetModuleHandleW(runtime), name);
    added |= add != nullptr && add(&call_unless_too_late) == 0;
  }
  // A runtime that is linked statically has a list of its own.
  return std::atexit(&call_unless_too_late) == 0 || added;
}

}  // namespace platform
RECFN_NAMESPACE_END

// A program with guards and no observer. Its argument says how it behaves.
#include <recfn/record_function.hpp>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>

#include <process.h>
#include <windows.h>

namespace {

struct Static {
  Static() { RECFN_SCOPE("static constructor"); }
  ~Static() { RECFN_SCOPE("static destructor"); }
} const made_before_main;

std::atomic<bool> is_set{false};

void wait_until_set() {
  while (!is_set) ::Sleep(1);
}

// The test gives this program a console of its own.
void press_ctrl_c_and_wait() {
  RECFN_SCOPE("waiting");
  ::SetConsoleCtrlHandler(nullptr, FALSE);
  if (!::GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0)) std::exit(1);
  wait_until_set();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  for (int i = 0; i < (mode == "more" ? 30 : 3); ++i) RECFN_BEGIN("größe 日本").end();
  if (mode == "thread") {
    std::thread([] {
      for (;; is_set = true) RECFN_BEGIN("background").end();
    }).detach();
    wait_until_set();
  }
  if (mode == "handled") std::signal(SIGINT, [](int) { is_set = true; });
  if (mode == "interrupted" || mode == "handled") press_ctrl_c_and_wait();
  if (mode == "handled") RECFN_BEGIN("afterwards").end();
  if (mode == "slow") {
    RECFN_SCOPE("nap");
    ::Sleep(30);
  }
  if (mode == "plugin") {
    const FARPROC spin = ::GetProcAddress(::LoadLibraryA(argv[2]), "spin_in_plugin");
    for (int i = 0; i < 4; ++i) std::thread(reinterpret_cast<void (*)()>(spin)).detach();
    ::Sleep(20);
  }
  if (mode == "parent" && ::_spawnl(_P_WAIT, argv[0], "host", "more", nullptr) != 7) return 1;
  return 7;
}

// The library in this process: files, threads, plugins, and what Windows lacks.
#include <recfn/export.hpp>
#include <recfn/flight_recorder.hpp>
#include <recfn/load.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/statistics.hpp>
#include <recfn/thread.hpp>
#include <recfn/timer.hpp>

#include <atomic>
#include <set>
#include <thread>

#include "windows/folder.hpp"

namespace windows_tests {
namespace {

using Library = InFolder;

recfn::Trace small_trace() {
  recfn::Profiler profiler;
  RECFN_BEGIN("größe 日本").end();
  return profiler.stop();
}

template <class Action>
std::string system_error_of(std::errc code, Action action) {
  try {
    action();
  } catch (const std::system_error& error) {
    EXPECT_EQ(error.code(), code);
    return error.what();
  }
  return "no error";
}

TEST_F(Library, SavesAndLoadsUnderAnyName) {
  const recfn::Trace trace = small_trace();
  for (const wchar_t* name : {L"ä😀.json", L"ä😀.json.gz", L"ä😀.pftrace"}) {
    for (int round = 0; round < 2; ++round) save(trace, name);
    const recfn::Summary summary = summarize(recfn::load_trace(folder / name));
    EXPECT_EQ(summary.rows.at(0).name, scope_name);
  }
  EXPECT_EQ(file_count(), 3);
  EXPECT_TRUE(has(
      system_error_of(std::errc::no_such_file_or_directory, [&] { save(trace, L"日\\本.json"); }),
      "'日\\本.json'"));
}

TEST_F(Library, TheTimerSavesAndLoadsUnderAnyName) {
  int calls = 0;
  const recfn::Measurement time = recfn::Timer([&] { return ++calls; }).timeit(100'000);
  EXPECT_GT(time.median().count(), 0);
  save(recfn::Compare({time}), L"ä😀.json");
  EXPECT_EQ(recfn::load_measurements(L"ä😀.json").at(0).median(), time.median());
}

TEST_F(Library, AFileThatIsOpenStaysWholeAndNothingIsLeft) {
  std::ofstream("t.json") << "older";
  const std::ifstream reader("t.json");
  EXPECT_TRUE(
      has(system_error_of(std::errc::permission_denied, [] { save(small_trace(), "t.json"); }),
          "t.json"));
  EXPECT_EQ(read("t.json"), "older");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Library, WritesIntoADevice) {
  save(small_trace(), "NUL", recfn::TraceFormat::json);
  EXPECT_EQ(file_count(), 0);
}

TEST_F(Library, DumpsOnDemandUnderAnyName) {
  recfn::FlightRecorderOptions options;
  options.dump_path = "ä😀-%n.pftrace";
  recfn::FlightRecorder recorder(options);
  RECFN_BEGIN("größe 日本").end();
  ASSERT_TRUE(recorder.dump("asked"));
  recorder.flush();
  EXPECT_EQ(recfn::load_trace(L"ä😀-1.pftrace").size(), 1U);
}

TEST_F(Library, AGuardTakesAPathAsText) {
  std::vector<std::string> seen;
  const auto handle = recfn::add_global_observer(
      recfn::Observer([&](const recfn::Call& call) {
        seen = {std::string(call.name()), std::string(call.inputs()[0].value.as_string())};
      }).needs_inputs());
  RECFN_DYNAMIC_BEGIN(fs::path(L"aü日😀"), "file", fs::path(L"\xD800z")).end();
  EXPECT_EQ(seen, (std::vector<std::string>{"aü日😀", "\uFFFDz"}));
  RECFN_BEGIN("long", "file", fs::path(std::wstring(2000, L'日'))).end();
  EXPECT_EQ(seen.at(1).size(), 1023U);
}

TEST_F(Library, AGuardKeepsTheLastError) {
  const recfn::Profiler profiler;
  const recfn::Statistics statistics;
  std::thread([] {
    ::SetLastError(1234);
    for (int i = 0; i < 100'000; ++i) {
      RECFN_SCOPE("outer", "i", i);
      ASSERT_EQ(::GetLastError(), 1234U);
    }
    EXPECT_EQ(::GetLastError(), 1234U);
  }).join();
}

TEST_F(Library, AGuardKeepsTheErrorsThatAnObserverOverwrites) {
  int calls = 0;
  const auto overwrite = [&](const recfn::Call&) {
    ++calls;
    errno = EDOM;
    ::SetLastError(1);
  };
  const auto handle = recfn::add_global_observer(recfn::Observer(overwrite, overwrite));
  errno = ERANGE;
  ::SetLastError(1234);
  RECFN_BEGIN("scope").end();
  EXPECT_EQ(::GetLastError(), 1234U);
  EXPECT_EQ(errno, ERANGE);
  EXPECT_EQ(calls, 2);
}

#if defined(__MINGW64__) && !SHARED
// The program reaches the C runtime's _errno() through this pointer.
extern "C" int* (*errno_import)() asm("__imp__errno");

// Wine has freed it by then, and a write would corrupt the heap.
TEST_F(Library, AThreadThatExitsLeavesErrnoAlone) {
  static const auto real = errno_import;
  static std::atomic<DWORD> returned{0};
  static std::atomic<int> late_uses{0};
  const recfn::Profiler profiler;
  const recfn::Statistics statistics;
  DWORD protection = 0;
  ASSERT_TRUE(::VirtualProtect(&errno_import, sizeof errno_import, PAGE_READWRITE, &protection));
  errno_import = [] {
    if (returned == ::GetCurrentThreadId()) ++late_uses;
    return real();
  };
  const auto run = [](void*) WINAPI -> DWORD {
    RECFN_BEGIN("in thread").end();
    returned = ::GetCurrentThreadId();
    return 0;
  };
  const HANDLE thread = ::CreateThread(nullptr, 0, run, nullptr, 0, nullptr);
  ::WaitForSingleObject(thread, INFINITE);
  ::CloseHandle(thread);
  errno_import = real;
  EXPECT_NE(returned, 0U);
  EXPECT_EQ(late_uses, 0);
}
#endif

TEST_F(Library, ThreadsOfTheSystemHandOnTheirStateAndKeepTheirNames) {
  recfn::Profiler profiler;
  std::set<std::uint32_t> indices;
  const auto run = [](void* seen) WINAPI -> DWORD {
    RECFN_SCOPE("in thread");
    static_cast<std::set<std::uint32_t>*>(seen)->insert(recfn::current_thread_index());
    const FARPROC found =
        ::GetProcAddress(::GetModuleHandleW(L"kernelbase.dll"), "SetThreadDescription");
    using SetName = HRESULT WINAPI(HANDLE, const wchar_t*);
    reinterpret_cast<SetName*>(reinterpret_cast<void (*)()>(found))(::GetCurrentThread(),
                                                                    L"ü日本日本😀");
    return 0;
  };
  for (int i = 0; i < 20; ++i) {
    const HANDLE thread = ::CreateThread(nullptr, 0, run, &indices, 0, nullptr);
    ::WaitForSingleObject(thread, INFINITE);
    ::CloseHandle(thread);
  }
  EXPECT_EQ(indices.size(), 1U);
  const recfn::Trace trace = profiler.stop();
  EXPECT_EQ(trace.size(), 20U);
  EXPECT_EQ(trace.threads.at(0).name, "ü日本日本");
}

TEST_F(Library, APluginIsUnloadedWithAThreadOfItsOwnAndSharesTheDllsObservers) {
  recfn::Statistics statistics;
  const HMODULE plugin = ::LoadLibraryA(PLUGIN);
  ASSERT_NE(plugin, nullptr);
  const FARPROC found = ::GetProcAddress(plugin, "dump_in_plugin");
  const auto run = reinterpret_cast<void (*)()>(found);
  std::thread(run).join();
  ::FreeLibrary(plugin);
  EXPECT_TRUE(has(read("plugin.json"), "in plugin"));
  // A module that holds the library itself stays loaded, and has a registry of its own.
  EXPECT_EQ(::GetModuleHandleA(PLUGIN) == nullptr, SHARED != 0);
  EXPECT_EQ(statistics.stop().find("in plugin") != nullptr, SHARED != 0);
}

TEST_F(Library, RefusesWhatWindowsLacks) {
  const auto refusal = [](auto change) {
    recfn::FlightRecorderOptions options;
    change(options);
    return system_error_of(std::errc::function_not_supported,
                           [&] { recfn::FlightRecorder{options}; });
  };
  EXPECT_TRUE(has(refusal([](auto& options) { options.dump_on_crash = true; }),
                  "dump_on_crash is not available on Windows"));
  EXPECT_TRUE(has(refusal([](auto& options) { options.dump_signal = 2; }), "dump_signal is not"));
  EXPECT_TRUE(has(refusal([](auto& options) { options.cpu = true; }), "CPU time is not"));
  EXPECT_TRUE(has(refusal([](auto& options) { options.allocations = true; }), "only on Linux"));
}

}  // namespace
}  // namespace windows_tests

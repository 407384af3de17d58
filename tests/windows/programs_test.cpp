// Other processes: a host under RECFN, and the command.
#include <recfn/load.hpp>

#include "windows/folder.hpp"

namespace windows_tests {
namespace {

class Programs : public InFolder {
 protected:
  /// Gives the exit code, and keeps stdout and stderr in `output`. It has a console of its own.
  DWORD run(const fs::path& program, const std::wstring& arguments,
            const wchar_t* options = nullptr) {
    ::SetEnvironmentVariableW(L"RECFN", options);
    SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
    HANDLE reading = nullptr;
    STARTUPINFOW startup{};
    startup.cb = sizeof startup;
    startup.dwFlags = STARTF_USESTDHANDLES;
    EXPECT_TRUE(::CreatePipe(&reading, &startup.hStdOutput, &inherited, 0));
    startup.hStdError = startup.hStdOutput;
    std::wstring line = L'"' + fs::absolute(program).make_preferred().native() + L"\" " + arguments;
    PROCESS_INFORMATION process{};
    EXPECT_TRUE(::CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_NO_WINDOW,
                                 nullptr, nullptr, &startup, &process))
        << ::GetLastError();
    ::CloseHandle(startup.hStdOutput);
    output.clear();
    char piece[4096];
    for (DWORD size = 0; ::ReadFile(reading, piece, sizeof piece, &size, nullptr);)
      output.append(piece, size);
    DWORD code = 0;
    ::WaitForSingleObject(process.hProcess, INFINITE);
    ::GetExitCodeProcess(process.hProcess, &code);
    for (const HANDLE handle : {reading, process.hProcess, process.hThread}) ::CloseHandle(handle);
    return code;
  }

  static std::uint64_t calls_in(const fs::path& file, const char* name = scope_name) {
    const recfn::Summary summary = recfn::load_summary(file);
    return summary.find(name) != nullptr ? summary.find(name)->calls : 0;
  }

  std::string output;
};

TEST_F(Programs, TheSummaryCoversStaticObjectsAndKeepsTheExitCode) {
  EXPECT_EQ(run(HOST, L"", L"summary"), 7U);
  for (const char* name : {"static constructor", scope_name, "static destructor"})
    EXPECT_TRUE(has(output, name));
}

TEST_F(Programs, EveryFileIsWrittenUnderAnyNameWhileAThreadRuns) {
  fs::create_directory(L"ö");
  const std::wstring options = L"summary=ö\\日.json,out=" + (folder / L"😀.pftrace").native() +
                               L",out=t.json.gz,out=t.html,out=t.folded,metrics=ü.prom,memory=1M";
  EXPECT_EQ(run(HOST, L"thread", options.c_str()), 7U);
  EXPECT_EQ(output, "");
  EXPECT_EQ(calls_in(L"ö\\日.json"), 3U);
  for (const wchar_t* name : {L"😀.pftrace", L"t.html", L"t.folded", L"ü.prom"})
    EXPECT_TRUE(read(name).find(scope_name) != std::string::npos) << fs::path(name);
  EXPECT_EQ(file_count(), 6);
}

TEST_F(Programs, CtrlCWritesTheResultsAndEndsTheProgramAsItWould) {
  const DWORD usual = run(HOST, L"interrupted");
  ASSERT_NE(usual, 1U);
  ASSERT_NE(usual, 7U);
  EXPECT_EQ(run(HOST, L"interrupted", L"summary,summary=s.json"), usual);
  EXPECT_EQ(calls_in("s.json"), 3U);
  EXPECT_EQ(calls_in("s.json", "waiting"), 1U);
  EXPECT_EQ(output.find("waiting"), output.rfind("waiting"));
}

TEST_F(Programs, AHostThatHandlesCtrlCGoesOn) {
  EXPECT_EQ(run(HOST, L"handled", L"summary=s.json"), 7U);
  EXPECT_EQ(calls_in("s.json", "afterwards"), 1U);
}

TEST_F(Programs, ASlowScopeIsDumped) {
  EXPECT_EQ(run(HOST, L"slow", L"flight=ä-%n.json,slow=nap:5ms"), 7U);
  EXPECT_TRUE(has(read(L"ä-1.json"), "nap"));
  EXPECT_TRUE(has(output, "ä-1.json"));
}

TEST_F(Programs, AChildKeepsAFileOfItsOwn) {
  EXPECT_EQ(run(HOST, L"parent", L"summary=s.json"), 7U);
  EXPECT_EQ(calls_in("s.json"), 3U);
  EXPECT_EQ(file_count(), 2);
}

TEST_F(Programs, APluginsObserverDoesNotWaitAtExitForThreadsThatWereKilled) {
  for (int round = 0; round < 5; ++round) EXPECT_EQ(run(HOST, L"plugin \"" PLUGIN "\""), 7U);
}

TEST_F(Programs, ResultsGoBesideAFileThatIsOpen) {
  std::ofstream("s.json") << "older";
  const std::ifstream reader("s.json");
  EXPECT_EQ(run(HOST, L"", L"summary=s.json"), 7U);
  EXPECT_TRUE(has(output, "another process has written or opened"));
  EXPECT_EQ(file_count(), 2);
}

TEST_F(Programs, AHostCanOptOut) {
  EXPECT_EQ(run(UNWILLING_HOST, L"", L"summary"), 7U);
  EXPECT_EQ(output, "");
}

TEST_F(Programs, WhatWindowsLacksGetsALineAndTheRestHolds) {
  EXPECT_EQ(run(HOST, L"", L"summary,crash,signal,cpu,allow_attach,allocations"), 7U);
  for (const std::string option : {"crash", "signal", "cpu", "allow_attach"})
    EXPECT_TRUE(has(output, option + " is not available on Windows"));
  EXPECT_TRUE(has(output, "allocations is available only on Linux"));
  EXPECT_TRUE(has(output, scope_name));
}

#ifdef COMMAND
TEST_F(Programs, TheCommandReportsAndDiffs) {
  run(HOST, L"", L"out=日1.pftrace");
  run(HOST, L"more", L"out=日2.pftrace");
  EXPECT_EQ(run(COMMAND, L"report 日*.pftrace --summary --summary=😀.json --out 😀.html"), 0U);
  EXPECT_TRUE(has(output, scope_name));
  EXPECT_EQ(calls_in(L"😀.json"), 33U);
  EXPECT_TRUE(fs::exists(L"😀.html"));
  EXPECT_EQ(run(COMMAND, L"diff 日1.pftrace 日2.pftrace --out ü.md"), 0U);
  EXPECT_TRUE(has(read(L"ü.md"), scope_name));
  EXPECT_EQ(run(COMMAND, L"report 本.json"), 2U);
  EXPECT_TRUE(has(output, "cannot read '本.json'"));
}

TEST_F(Programs, TheCommandRefusesWhatWindowsLacks) {
  for (const wchar_t* arguments : {L"run -- app", L"top 4", L"record 4", L"compare a b"}) {
    EXPECT_EQ(run(COMMAND, arguments), 2U);
    EXPECT_TRUE(has(output, "is not available on Windows"));
  }
}
#endif

}  // namespace
}  // namespace windows_tests

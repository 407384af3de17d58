// Runs real programs with the RECFN variable set.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "runtime/scratch.hpp"

namespace runtime_tests {
namespace {

using Names = std::set<std::string>;

class Environment : public testing::Test, protected Scratch {
 protected:
  /// Gives the exit code, or the signal's number negated.
  int run(const char* variable, const char* argument = "", const char* program = HOST) {
    const pid_t child = ::fork();
    if (child == 0) {
      const rlimit no_core{};
      ::setrlimit(RLIMIT_CORE, &no_core);
      ::dup2(::creat("stdout", 0600), STDOUT_FILENO);
      ::dup2(::creat("stderr", 0600), STDERR_FILENO);
      ::setenv("RECFN", variable, 1);
      ::execl(program, program, argument, nullptr);
      ::_exit(127);
    }
    int status = 0;
    ::waitpid(child, &status, 0);
    out = read("stdout");
    err = read("stderr");
    std::filesystem::remove("stdout");
    std::filesystem::remove("stderr");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }

  void expect_whole_table() const {
    for (const char* name : {"work", "query", "static constructor", "static destructor"}) {
      EXPECT_TRUE(has(err, name)) << err;
    }
    EXPECT_EQ(out, "");
  }

  std::ptrdiff_t error_lines() const { return std::count(err.begin(), err.end(), '\n'); }

  std::string out;
  std::string err;
};

TEST_F(Environment, SummaryCoversStaticObjectsAndKeepsTheExitCode) {
  EXPECT_EQ(run("summary"), 7);
  expect_whole_table();
}

TEST_F(Environment, WorksInAStaticBuild) {
  EXPECT_EQ(run("summary", "", STATIC_HOST), 7);
#ifdef RECFN_NO_EXTENSIONS  // The host's static objects may be made before the library starts.
  EXPECT_TRUE(has(err, "query")) << err;
#else
  expect_whole_table();
#endif
}

TEST_F(Environment, WorksInAPluginThatIsLoadedAndUnloaded) {
  EXPECT_EQ(run("summary,budget=1%,crash", HOST_PLUGIN, HOST_LOADER), 7);
  expect_whole_table();
}

TEST_F(Environment, DoesNothingWhenEmptyOrOff) {
  for (const char* variable : {"", " ", "0", "off"}) {
    EXPECT_EQ(run(variable), 7);
    EXPECT_EQ(err, "");
  }
}

TEST_F(Environment, AHostCanOptOut) {
  for (const char* program : {UNWILLING_HOST, UNWILLING_STATIC_HOST}) {
    EXPECT_EQ(run("summary,out=run.json,nonsense", "", program), 7);
    EXPECT_EQ(err, "");
    EXPECT_EQ(files(), Names{});
  }
}

TEST_F(Environment, IsIgnoredInASetgidProgram) {
  std::filesystem::copy_file(STATIC_HOST, "privileged");
  if (::chown("privileged", ::getuid(), ::getgid() + 1) != 0 || ::chmod("privileged", 02710) != 0) {
    GTEST_SKIP() << "only root can make a program setgid to a group that it is not in";
  }
  const int exit_code = run("summary", "secure", "./privileged");
  if (exit_code == 127 || out == "0") GTEST_SKIP() << "this file system runs no setgid program";
  EXPECT_EQ(exit_code, 7);
  EXPECT_EQ(out, "1");
  EXPECT_EQ(err, "");
}

TEST_F(Environment, WritesEveryFileAskedFor) {
  EXPECT_EQ(run("out=a.json, OUT = b.html,out=c.folded,summary=d.csv,inputs,sort=name,limit=1"), 7);
  EXPECT_EQ(err, "");
  EXPECT_EQ(files(), (Names{"a.json", "b.html", "c.folded", "d.csv"}));
  EXPECT_TRUE(has(read("a.json"), "\"rows\""));
  EXPECT_TRUE(has(read("c.folded"), "work;query"));
  EXPECT_TRUE(has(read("d.csv"), "query"));
  EXPECT_FALSE(has(read("d.csv"), "\nwork,"));
}

TEST_F(Environment, FiltersAndGroups) {
  run("summary,categories=db");
  EXPECT_TRUE(has(err, "query") && !has(err, "work")) << err;
  run("summary,names=wo*|nothing,group=inputs");
  EXPECT_TRUE(has(err, "rows=1") && has(err, "rows=2") && !has(err, "query")) << err;
  for (const char* variable : {"summary,sampling=0", "summary,roots=0%"}) {
    run(variable);
    EXPECT_TRUE(!err.empty() && !has(err, "work")) << err;
  }
}

TEST_F(Environment, ABudgetThinsTheHotScope) {
  EXPECT_EQ(run("metrics=app.prom,budget=1%,label=service:shop,prefix=app", "hot"), 7);
  const std::string text = read("app.prom");
  const std::string ratio = R"(app_scope_sampling_ratio{service="shop",scope=)";
  EXPECT_TRUE(has(text, ratio + R"("hot",category="default"} 0.)")) << text;
  EXPECT_TRUE(has(text, ratio + R"("work",category="default"} 1)"));
}

TEST_F(Environment, AMistakeGetsOneLineAndTheRestHolds) {
  EXPECT_EQ(run("sumary,out=run.json"), 7);
  EXPECT_TRUE(has(err, "'sumary'"));
  EXPECT_EQ(error_lines(), 1);
  EXPECT_EQ(files(), Names{"run.json"});
  for (const char* variable : {"out=missing/run.json", "metrics=missing/run.prom"}) {
    EXPECT_EQ(run(variable), 7);
    EXPECT_TRUE(has(err, "missing/run.") && !has(err, "recfn: recfn")) << err;
    EXPECT_EQ(error_lines(), 1);
  }
}

TEST_F(Environment, AMissingFolderForDumpsIsPointedOutBeforeAnyIsDue) {
  EXPECT_EQ(run("flight=missing/dump.json"), 7);
  EXPECT_EQ(err, "recfn: dumps will fail until there is a folder missing\n");
}

TEST_F(Environment, ATildeIsTheHomeFolder) {
  std::filesystem::create_directory("100%p");
  ::setenv("HOME", std::filesystem::absolute("100%p").c_str(), 1);
  EXPECT_EQ(run("out=~/a.json,summary=~/b.prom,metrics=~/c.prom,label=service:shop"), 7);
  EXPECT_TRUE(has(read("100%p/a.json"), "query"));
  EXPECT_TRUE(has(read("100%p/b.prom"), "{service=\"shop\","));
  EXPECT_TRUE(has(read("100%p/c.prom"), "query"));
}

TEST_F(Environment, AnEmptyTableSaysWhatMayHaveEmptiedIt) {
  run("summary,categories=DB");
  EXPECT_TRUE(has(err, "case-sensitive")) << err;
  run("summary,roots=0");
  EXPECT_TRUE(has(err, "a guard in main")) << err;
}

TEST_F(Environment, HelpListsTheOptionsAndTheProgramRunsOn) {
  EXPECT_EQ(run("help"), 7);
  EXPECT_TRUE(has(err, "budget=SHARE"));
}

TEST_F(Environment, AThreadThatIsStillRunningDoesNotSpoilTheExit) {
  for (const char* variable : {"summary", "summary,budget=1%", "summary,out=a.json,memory=1M"}) {
    EXPECT_EQ(run(variable, "thread"), 7);
    EXPECT_TRUE(has(err, "background")) << err;
  }
}

TEST_F(Environment, AClosedPipeOnStderrDoesNotKillTheProgram) {
  EXPECT_EQ(run("summary,out=missing/run.json", "closed pipe"), 7);
}

TEST_F(Environment, FilesStayWhereTheProgramStarted) {
  std::filesystem::create_directory("elsewhere");
  EXPECT_EQ(run("out=run.json,metrics=run.prom", "chdir"), 7);
  EXPECT_TRUE(has(read("run.json"), "work"));
  EXPECT_TRUE(has(read("run.prom"), "work"));
  EXPECT_TRUE(std::filesystem::is_empty("elsewhere"));
}

TEST_F(Environment, AForkedChildHasItsOwnEventsAndFiles) {
  if (SANITIZED) GTEST_SKIP() << "a sanitizer's own locks may stay held in a forked child";
  EXPECT_EQ(run("out=a-%p.json,out=b.json.gz,summary=c.csv,metrics=d-%p.prom,budget=1%", "fork"),
            7);
  const std::string parent = out.substr(0, out.find(' '));
  const std::string child = out.substr(out.find(' ') + 1);
  const std::pair<std::string, std::string> pairs[] = {
      {"a-" + parent + ".json", "a-" + child + ".json"},
      {"c.csv", "c." + child + ".csv"},
      {"d-" + parent + ".prom", "d-" + child + ".prom"}};
  for (const auto& [of_parent, of_child] : pairs) {
    EXPECT_TRUE(has(read(of_parent), "query") && !has(read(of_parent), "in child")) << of_parent;
    EXPECT_TRUE(has(read(of_child), "in child") && !has(read(of_child), "query")) << of_child;
  }
  EXPECT_TRUE(has(read(pairs[2].second), "pid=\"" + child + "\""));
  EXPECT_EQ(files().count("b." + child + ".json.gz"), 1U);
  EXPECT_EQ(files().size(), 8U);
}

TEST_F(Environment, TheFlightRecorderDumpsOnEachTrigger) {
  EXPECT_EQ(run("flight=calm-%n.json,slow=nap:1h", "slow"), 7);
  EXPECT_EQ(run("flight=slow-%n.json,slow=nap:1ms", "slow"), 7);
  EXPECT_EQ(run("flight=signal-%n.json,signal=usr2", "signal"), 7);
  EXPECT_TRUE(has(err, "recfn: wrote /") && has(err, "/signal-1.json (signal SIGUSR2)\n")) << err;
  EXPECT_EQ(run("flight=abort-%n.json", "abort"), -SIGABRT);
  EXPECT_TRUE(has(err, "/abort-crash.json (crash: SIGABRT in doomed)\n")) << err;
  EXPECT_EQ(files(), (Names{"slow-1.json", "signal-1.json", "abort-crash.json"}));
  EXPECT_TRUE(has(read("slow-1.json"), "nap"));
  EXPECT_TRUE(has(read("signal-1.json"), "query"));
  EXPECT_TRUE(has(read("abort-crash.json"), "doomed"));
}

}  // namespace
}  // namespace runtime_tests

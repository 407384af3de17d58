// Saving: what reaches the disk, and what is left there after a failure.
#include <gtest/gtest.h>
#include <recfn/export.hpp>

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "model/traces.hpp"
#include "support/german_locale.hpp"

namespace {

std::atomic<int> fsync_error{0};
std::atomic<off_t> size_at_fsync{-1};

}  // namespace

// Stands in for the system's.
extern "C" int fsync(int descriptor) {
  struct stat file {};
  size_at_fsync = fstat(descriptor, &file) == 0 ? file.st_size : -1;
  errno = fsync_error;
  return fsync_error != 0 ? -1 : 0;
}

namespace {

namespace fs = std::filesystem;
using namespace traces;
using nlohmann::json;
using recfn::save;

constexpr const char* trace_files[] = {"t.json", "t.json.gz", "t.pftrace", "t.folded", "t.html"};
constexpr const char* summary_files[] = {"s.txt", "s.csv", "s.json", "s.prom", "s.html"};

class Save : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = (fs::temp_directory_path() / "recfn-save-XXXXXX").string();
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder = pattern;
  }
  void TearDown() override { fs::remove_all(folder); }

  std::string read(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(folder / name, std::ios::binary).rdbuf();
    return bytes.str();
  }

  template <class Data>
  std::string saved(const Data& data, const std::string& name) const {
    save(data, folder / name);
    return read(name);
  }

  std::ptrdiff_t file_count() const { return std::distance(fs::directory_iterator(folder), {}); }

  fs::path folder;
};

TEST_F(Save, EveryFormatIsTheSameBytesInAGermanLocale) {
  const Trace trace = random_run(1, 3000);
  expect_the_same_in_a_german_locale([&] {
    std::string all;
    for (const char* name : trace_files) all += saved(trace, name);
    for (const char* name : summary_files) all += saved(summarize(trace), name);
    return all;
  });
}

TEST_F(Save, TwiceGivesTheSameBytesAndLeavesNoOtherFile) {
  const Trace trace = random_run(1, 300);
  for (const char* name : trace_files) EXPECT_TRUE(saved(trace, name) == saved(trace, name));
  const recfn::Summary summary = summarize(trace);
  for (const char* name : summary_files) EXPECT_TRUE(saved(summary, name) == saved(summary, name));
  EXPECT_EQ(file_count(), 10);
}

TEST_F(Save, PicksTheFormatByExtensionInAnyCaseUnlessOneIsNamed) {
  const recfn::Summary summary = summarize(small_run());
  EXPECT_EQ(saved(summary, "a.TXT"), to_table(summary));
  EXPECT_EQ(saved(summary, "a.txt.csv"), to_csv(summary));
  EXPECT_EQ(saved(summary, "a.json"), to_json(summary));
  EXPECT_EQ(saved(summary, "a.prom"), to_prometheus(summary));
  EXPECT_EQ(saved(small_run(), "a.Json.GZ").substr(0, 2), "\x1f\x8b");
  save(small_run(), folder / "plain", recfn::TraceFormat::json);
  EXPECT_EQ(read("plain"), saved(small_run(), "b.json"));
}

TEST_F(Save, AnUnknownExtensionIsAnErrorThatListsTheKnownOnes) {
  const std::string known = ".json, .json.gz, .pftrace, .folded or .html";
  try {
    save(Trace(), folder / "run.gz");
    ADD_FAILURE() << "no exception";
  } catch (const std::invalid_argument& error) {
    EXPECT_NE(std::string(error.what()).find("run.gz"), std::string::npos);
    EXPECT_NE(std::string(error.what()).find(known), std::string::npos);
  }
  std::error_code error;
  save(Trace(), folder / "run", error);
  EXPECT_EQ(error, std::errc::invalid_argument);
  EXPECT_NE(error.message().find(known), std::string::npos);
  save(recfn::Summary(), folder / "run.pftrace", error);
  EXPECT_NE(error.message().find(".prom"), std::string::npos);
  EXPECT_EQ(file_count(), 0);
  save(Trace(), folder / "run.json", error);
  EXPECT_FALSE(error);
}

TEST_F(Save, APathThatCannotBeWrittenIsAnErrorThatNamesIt) {
  try {
    save(Trace(), folder / "missing" / "run.json");
    ADD_FAILURE() << "no exception";
  } catch (const std::system_error& error) {
    EXPECT_EQ(error.code(), std::errc::no_such_file_or_directory);
    EXPECT_NE(std::string(error.what()).find("missing/run.json"), std::string::npos);
  }
  std::error_code error;
  fs::create_directory(folder / "folder.json");
  save(Trace(), folder / "folder.json", error);
  EXPECT_EQ(error, std::errc::is_a_directory);
  save(Trace(), folder / std::string("cut\0short.json", 14), error);
  EXPECT_EQ(error, std::errc::invalid_argument);
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Save, AnOlderFileSurvivesAFullDisk) {
  for (const char* name : trace_files) std::ofstream(folder / name) << "older";

  // A limit on file size fails a write part of the way through, as a full disk does. Its signal
  // would kill this program.
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit small{100, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  std::vector<std::error_code> errors;
  for (const char* name : trace_files) {
    save(random_run(1, 300), folder / name, errors.emplace_back());
  }
  setrlimit(RLIMIT_FSIZE, &usual);

  for (const std::error_code& error : errors) EXPECT_EQ(error, std::errc::file_too_large);
  for (const char* name : trace_files) EXPECT_EQ(read(name), "older");
  EXPECT_EQ(file_count(), 5);
}

TEST_F(Save, AnOlderFileStaysUntilAllOfTheNewOneIsOnTheDisk) {
  std::ofstream(folder / "t.json") << "older";
  std::error_code error;
  fsync_error = ENOSPC;
  save(small_run(), folder / "t.json", error);
  EXPECT_EQ(error, std::errc::no_space_on_device);
  EXPECT_EQ(read("t.json"), "older");
  EXPECT_EQ(file_count(), 1);

  fsync_error = EINVAL;  // From a file system that cannot sync.
  save(small_run(), folder / "t.json", error);
  fsync_error = 0;
  EXPECT_FALSE(error);
  EXPECT_EQ(static_cast<std::size_t>(size_at_fsync.load()), read("t.json").size());
}

TEST_F(Save, AddsToAnOpenDescriptorAndDoesNotReplaceItsFile) {
  const int log = creat((folder / "log").c_str(), 0600);
  fs::create_symlink("/dev/fd/" + std::to_string(log), folder / "stdout.txt");
  EXPECT_EQ(write(log, "before\n", 7), 7);
  save(recfn::Summary(), folder / "stdout.txt");
  EXPECT_EQ(write(log, "after\n", 6), 6);
  close(log);
  EXPECT_EQ(read("log"), "before\n0 scopes measured.\nafter\n");
}

TEST_F(Save, APipeWhoseReaderLeavesIsAnErrorAndNoSignal) {
  const fs::path pipe = folder / "pipe.json";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  std::thread reader([&] { close(open(pipe.c_str(), O_RDONLY)); });
  Trace trace;
  add_scope(trace, std::string(2'000'000, 'n'), 0, 1);
  std::error_code error;
  save(trace, pipe, error);
  reader.join();
  EXPECT_EQ(error, std::errc::broken_pipe);
}

TEST_F(Save, ReplacesALinksTargetAndKeepsItsPermissions) {
  std::ofstream(folder / "target") << "older";
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder / "target", owner_only);
  fs::create_symlink("target", folder / "link.folded");
  save(small_run(), folder / "link.folded");
  EXPECT_TRUE(fs::is_symlink(folder / "link.folded"));
  EXPECT_EQ(read("target").substr(0, 5), "main ");
  EXPECT_EQ(fs::status(folder / "target").permissions(), owner_only);
}

TEST_F(Save, WritesIntoAPipeAndDoesNotReplaceIt) {
  const fs::path pipe = folder / "pipe.folded";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  save(small_run(), pipe);
  char start[5] = {};
  EXPECT_EQ(::read(reader, start, 4), 4);
  close(reader);
  EXPECT_STREQ(start, "main");
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(Save, AReaderSeesOnlyWholeFilesWhileThreadsSaveToOnePath) {
  const Trace trace = random_run(2, 2000);
  const std::string whole = saved(trace, "t.json");
  const auto save_and_read = [&] {
    for (int i = 0; i < 5; ++i) EXPECT_TRUE(saved(trace, "t.json") == whole);
  };
  std::thread other(save_and_read);
  save_and_read();
  other.join();
}

TEST_F(Save, FoldedStacksGiveEachPathsSelfTime) {
  Trace trace = small_run();
  EXPECT_EQ(saved(trace, "t.folded"), "main 6000000\nmain;parse 3500000\nmain;parse;lex 500000\n");
  trace.sites[3].name = "a;b\n";
  EXPECT_NE(saved(trace, "t.folded").find("\nmain;parse;a:b\\x0a 500000\n"), std::string::npos);
  trace.parents_hidden = true;
  EXPECT_EQ(saved(trace, "t.folded").find("(callers unknown);main 10000000\n"), 0U);
}

TEST_F(Save, FoldedStacksKeepNamesFromPassingForCountsOrColours) {
  Trace trace = small_run();
  for (const auto& [name, frame] : {std::pair("layer 0", "layer_0"),
                                    {"v 1.5", "v_1.5"},
                                    {"x_[k]", "x_[k]_"},
                                    {"0 b2", "0 b2"}}) {
    trace.sites.at(trace.threads[0].scopes[0].site).name = name;
    EXPECT_EQ(saved(trace, "t.folded").find(frame + std::string(" 6000000\n")), 0U) << name;
  }
}

TEST_F(Save, FoldedStacksDoNotCallTheTimeOfLostChildrenSelfTime) {
  Trace trace = small_run();
  trace.threads[0].scopes[0].children_lost = true;
  EXPECT_EQ(saved(trace, "t.folded").find("main;(self or lost scopes) 6000000\n"), 0U);
}

TEST_F(Save, KeepsAnOlderFilesOwnerAndGroup) {
  const fs::path path = folder / "owned.folded";
  save(small_run(), path);
  if (::chown(path.c_str(), 1234, 5678) != 0) GTEST_SKIP() << "only root can give a file away";
  save(small_run(), path);
  struct stat file {};
  ASSERT_EQ(::stat(path.c_str(), &file), 0);
  EXPECT_EQ(std::pair(file.st_uid, file.st_gid), std::pair(uid_t{1234}, gid_t{5678}));
}

TEST_F(Save, WritesThroughAFileThatIsAMountPoint) {
  const fs::path source = folder / "source";
  const fs::path target = folder / "mounted.folded";
  std::ofstream(source) << std::string(1000, 'x');
  std::ofstream(target) << "hidden by the mount";
  if (::unshare(CLONE_NEWNS) != 0 || ::mount("", "/", "", MS_REC | MS_PRIVATE, nullptr) != 0 ||
      ::mount(source.c_str(), target.c_str(), "", MS_BIND, nullptr) != 0) {
    GTEST_SKIP() << "only root can mount";
  }
  EXPECT_NO_THROW(save(small_run(), target));
  ::umount(target.c_str());
  EXPECT_EQ(fs::file_size(source), saved(small_run(), "plain.folded").size());
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 3);
}

TEST_F(Save, FoldedStacksKeepAllTheTimeOfATreeTooDeepToWrite) {
  Trace trace;
  std::uint32_t parent = Trace::none;
  for (int i = 0; i < 3000; ++i) parent = add_scope(trace, "f", i, 6000 - i, parent);
  std::istringstream lines(saved(trace, "t.folded"));
  std::string path;
  int sum = 0;
  for (int self = 0; lines >> path >> self;) sum += self;
  EXPECT_EQ(sum, 6000);
  EXPECT_EQ(path.size(), 2U * 1024 - 1);
}

TEST_F(Save, EveryFileStatesItsLossAndReason) {
  Trace trace = small_run();
  trace.lost.scopes = 4242;
  trace.reason = "query was slow";
  for (const char* name : {"t.json", "t.pftrace", "t.folded", "t.html"}) {
    EXPECT_NE(saved(trace, name).find("scopes dropped: 4242"), std::string::npos) << name;
    EXPECT_NE(read(name).find(trace.reason), std::string::npos) << name;
  }
  EXPECT_EQ(json::parse(read("t.json"))["otherData"]["dropped"], 4242);
  EXPECT_EQ(json::parse(saved(summarize(trace), "s.json"))["dropped"], 4242);
}

TEST_F(Save, JsonKeepsValuesThatJavaScriptWouldSpoilAsStrings) {
  Trace trace;
  add_scope(trace, "a", 1, 5'000'000'000'000'008);
  const std::int64_t limit = std::int64_t{1} << 53;
  set_arguments(trace, {{{"exact", limit},
                         {"big", -limit - 1},
                         {"huge", ~std::uint64_t{0}},
                         {"nan", std::nan("")},
                         {"low", -HUGE_VAL},
                         {"twice", true},
                         {"twice#2", 0.1}},
                        {{"twice", std::vector<std::int64_t>{}}}});
  const std::string text = saved(trace, "t.json");
  EXPECT_NE(text.find("\"ts\":0.001,\"dur\":5000000000000.007,"), std::string::npos);
  EXPECT_EQ(json::parse(text)["traceEvents"].back()["args"], json::parse(R"({
    "exact": 9007199254740992, "big": "-9007199254740993", "huge": "18446744073709551615",
    "nan": "NaN", "low": "-Infinity", "twice": true, "twice#2": 0.1, "twice#2#2": []})"));
}

TEST_F(Save, JsonMovesAnInstantOffTheTimeOfAnArrow) {
  Trace trace;
  add_scope(trace, "submit", 1000, 2000);
  add_scope(trace, "task", 3000, 4000);
  trace.flows.push_back({0, 0, 0, 1});
  trace.instants.push_back({nanoseconds(3000), 0, 0});
  EXPECT_EQ(json::parse(saved(trace, "t.json"))["traceEvents"].back()["ts"], 3.001);
}

TEST_F(Save, ANameLongerThanTheBufferIsWrittenWhole) {
  Trace trace;
  add_scope(trace, std::string(600'000, 'n'), 0, 1);
  EXPECT_TRUE(json::parse(saved(trace, "t.json"))["traceEvents"].back()["name"] ==
              trace.sites[0].name);
}

TEST_F(Save, SummaryJsonHasTheRowsAndTheTree) {
  const json parsed = json::parse(to_json(summarize(small_run())));
  EXPECT_EQ(parsed["rows"][1]["name"], "parse");
  EXPECT_EQ(parsed["rows"][1]["self_ns"], 3'500'000);
  EXPECT_EQ(parsed["tree"][0]["parent"], nullptr);
  EXPECT_EQ(parsed["tree"][2]["parent"], 1);
  EXPECT_EQ(parsed["overhead_ns"], 80);
}

TEST_F(Save, EvenNonsenseGivesValidJsonWithEveryScope) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const Trace trace = nonsense(seed);
    const recfn::Summary summary = summarize(trace, {true, true});
    for (const char* name : trace_files) save(trace, folder / name);
    for (const char* name : summary_files) save(summary, folder / name);

    const json parsed = json::parse(read("t.json"));
    std::size_t scopes = 0;
    for (const json& event : parsed["traceEvents"]) {
      scopes += event["ph"] == "X" || event["ph"] == "b" ? 1 : 0;
    }
    ASSERT_EQ(scopes, trace.size());
    ASSERT_EQ(json::parse(read("s.json"))["rows"].size(), summary.rows.size());
  }
}

}  // namespace

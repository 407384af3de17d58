// Saving: what reaches the disk, and what is left there after a failure.
#include <gtest/gtest.h>
#include <recfn/export.hpp>

#include <cerrno>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "base/system.hpp"
#include "formats/saving.hpp"
#include "support/german_locale.hpp"

namespace save_tests {
namespace {

using nlohmann::json;

#ifdef RECFN_HAS_GERMAN_LOCALE
TEST_F(Save, EveryFormatIsTheSameBytesInAGermanLocale) {
  const Trace trace = random_run(1, 3000);
  expect_the_same_in_a_german_locale([&] {
    std::string all;
    for (const char* name : trace_files) all += saved(trace, name);
    for (const char* name : summary_files) all += saved(summarize(trace), name);
    return all;
  });
}
#endif

TEST_F(Save, TwiceGivesTheSameBytesAndLeavesNoOtherFile) {
  const Trace trace = random_run(1, 300);
  for (const char* name : trace_files) EXPECT_TRUE(saved(trace, name) == saved(trace, name));
  const recfn::Summary summary = summarize(trace);
  for (const char* name : summary_files) EXPECT_TRUE(saved(summary, name) == saved(summary, name));
  EXPECT_EQ(file_count(), 10);
}

// Linux writes to a file with no name, and so has none to remove.
#ifndef RECFN_ON_LINUX
TEST_F(Save, RemovesWhatAKilledProcessLeftLongAgo) {
  for (const char* name : {".recfn-1-0.tmp", ".recfn-1-1.tmp", "other.tmp"})
    std::ofstream(folder / name) << 1;
  const auto long_ago = fs::last_write_time(folder / "other.tmp") - std::chrono::hours(3);
  for (const char* name : {".recfn-1-0.tmp", "other.tmp"})
    fs::last_write_time(folder / name, long_ago);
  save(small_run(), folder / "t.json");
  EXPECT_FALSE(fs::exists(folder / ".recfn-1-0.tmp"));
  EXPECT_EQ(file_count(), 3);
}
#endif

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
    EXPECT_NE(std::string(error.what()).find((fs::path("missing") / "run.json").string()),
              std::string::npos);
  }
  std::error_code error;
  fs::create_directory(folder / "folder.json");
  save(Trace(), folder / "folder.json", error);
  EXPECT_EQ(error, std::errc::is_a_directory);
  save(Trace(), folder / std::string("cut\0short.json", 14), error);
  EXPECT_EQ(error, std::errc::invalid_argument);
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Save, AReaderSeesOnlyWholeFilesWhileThreadsSaveToOnePath) {
  const Trace trace = random_run(2, 2000);
  const std::string whole = saved(trace, "t.json");
  const auto save_and_read = [&] {
    for (int i = 0; i < 5; ++i) {
      save(trace, folder / "t.json");
      std::ifstream file(folder / "t.json", std::ios::binary);
#ifdef _WIN32
      // Windows refuses to open a file at the moment when it is renamed.
      while (!file && errno == EACCES) file.open(folder / "t.json", std::ios::binary);
#endif
      EXPECT_TRUE(std::string(std::istreambuf_iterator<char>(file), {}) == whole);
    }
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
}  // namespace save_tests

// Reading back what recfn saved, and refusing what cannot be read.
#include "formats/loading.hpp"

namespace {

using namespace loading;
using namespace traces;
using recfn::TraceFormat;

/// A random run in which every field has been given a value.
Trace full_run(unsigned seed, std::size_t scopes_per_thread) {
  Trace trace = random_run(seed, scopes_per_thread);
  std::mt19937 random(seed);
  trace.clock = Trace::Clock::cpu_counter;
  trace.origin = nanoseconds(random());
  trace.overhead = nanoseconds(random());
  trace.min_duration = nanoseconds(random());
  trace.processes = {{7, "shop"}, {7, "till"}};
  trace.threads[1].process = 1;
  trace.sites[1] = {"f", "io", "a.cpp", "f", 3, true, false, true, "int f(int)"};
  trace.sites[2] = {"f", "", "", "g", 4, false, true, true, "int f(\xFF)"};
  trace.arguments.push_back({{{"a", true}, {"a", std::int64_t{-1}}, {"", UINT64_MAX}},
                             {{"unfinished", false}, {"list", std::vector<std::int64_t>{0, -5}}}});
  for (Trace::Thread& thread : trace.threads) {
    for (Trace::Scope& scope : thread.scopes) {
      scope.exception = random() % 9 == 0;
      scope.children_lost = random() % 9 == 0;
      if (random() % 9 == 0) scope.arguments = 0;
      if (random() % 9 == 0) scope.weight = 2.5F;
    }
  }
  trace.async_scopes.push_back({nanoseconds(9), nanoseconds(4), 1, 0, 2, 0, 3, true, true});
  return trace;
}

/// The message of the refusal, which must have that code in both forms of load_trace.
std::string refusal(const std::string& bytes, std::errc code, recfn::LoadOptions options = {}) {
  const ScratchFile file(bytes);
  std::error_code error;
  EXPECT_EQ(recfn::load_trace(file.path, options, error).size(), 0U);
  EXPECT_TRUE(error == code) << error.message();
  try {
    recfn::load_trace(file.path, options);
  } catch (const std::system_error& failure) {
    const std::string start = "recfn: cannot read '" + file.path + "': ";
    EXPECT_EQ(std::string(failure.what()).substr(0, start.size()), start);
    return std::string(failure.what()).substr(start.size());
  }
  return "not refused";
}

TEST(Load, APftraceReadsBackAsTheSameTrace) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Trace trace = full_run(seed, seed == 0 ? 5000 : 200);
    ASSERT_TRUE(spelt_out(loaded(saved(trace, TraceFormat::perfetto))) == spelt_out(trace)) << seed;
  }
}

TEST(Load, SoDoesATraceThatNoRunCouldGive) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Trace trace = nonsense(seed);
    ASSERT_EQ(spelt_out(loaded(saved(trace, TraceFormat::perfetto))), spelt_out(trace)) << seed;
  }
}

TEST(Load, OurJsonKeepsTheTreeTheRemarksAndTheTotals) {
  Trace trace = small_run();
  trace.threads[0].scopes[2].duration = nanoseconds(1'200'000);  // lex outlasts it
  last_scope(trace).exception = true;
  last_scope(trace).weight = 4;
  trace.origin = nanoseconds(77);
  trace.wall_origin = nanoseconds(1'798'199'982'421'003'556);
  trace.reason = "slow, very";
  trace.lost = {1, 2, 3};
  trace.min_duration = nanoseconds(50);
  trace.parents_hidden = true;
  for (const TraceFormat format : {TraceFormat::json, TraceFormat::json_gz}) {
    EXPECT_EQ(spelt_out(loaded(saved(trace, format))).substr(0, 100),
              "1|process|slow, very|0|77|1798199982421003556|12000000|0x1.4p+4|1|1|2|3|0|50|\n"
              "site|main||||0|0|0|0||");
    Trace read = loaded(saved(trace, format));
    EXPECT_EQ(outline(read), outline(trace));
    EXPECT_TRUE(last_scope(read).exception);
    EXPECT_EQ(last_scope(read).weight, 4);
    EXPECT_TRUE(read.arguments.empty());
  }
}

TEST(Load, TheTracesOfRelease1OpenWhole) {
  for (const char* name : {"/trace.json", "/trace.json.gz", "/trace.pftrace"}) {
    SCOPED_TRACE(name);
    const Trace trace = recfn::load_trace(RECFN_RELEASE_1 + std::string(name));
    EXPECT_EQ(trace.process_name, "shop");
    EXPECT_EQ(trace.clock, Trace::Clock::cpu_counter);
    EXPECT_EQ(trace.reason, "");
    EXPECT_EQ(trace.threads.size(), 11U);
    EXPECT_EQ(trace.size(), 60U);
    for (const std::size_t count : {trace.async_scopes.size(), trace.flows.size(),
                                    trace.instants.size(), trace.counters.size()}) {
      EXPECT_EQ(count, 10U);
    }
    EXPECT_EQ(trace.lost.scopes + trace.lost.events + trace.lost.arguments, 0U);
    const Trace::Scope& first = trace.threads.at(0).scopes.at(0);
    EXPECT_EQ(trace.sites.at(first.site).name, "request");
    EXPECT_EQ((trace.origin + first.begin).count(), 2'268'834'016'542 + 136'841);
    EXPECT_EQ(first.duration.count(), 2'024'858);
    EXPECT_EQ(trace.arguments.at(first.arguments).inputs.at(0).key, "n");
    EXPECT_EQ(recfn::summarize(trace).find("größe \"x\"")->calls, 20U);
  }
  const Trace crash = recfn::load_trace(RECFN_RELEASE_1 "/crash.json");
  EXPECT_EQ(crash.reason, "crash: SIGABRT in request");
  EXPECT_EQ(crash.size(), 11U);
  const std::string start = "request 6023333+291382? .parse 6032510+49253 ..größe";
  EXPECT_EQ(outline(crash).substr(0, start.size()), start);
}

TEST(Load, TheFilesOfRelease1Point1OpenWhole) {
  for (const char* name : {"/trace.json", "/trace.pftrace"}) {
    SCOPED_TRACE(name);
    const Trace trace = recfn::load_trace(RECFN_RELEASE_1_1 + std::string(name));
    EXPECT_EQ(trace.threads.size(), 6U);
    EXPECT_EQ(trace.size(), 25U);
    for (const std::size_t count : {trace.async_scopes.size(), trace.flows.size(),
                                    trace.instants.size(), trace.counters.size()}) {
      EXPECT_EQ(count, 5U);
    }
    const Trace::Scope& first = trace.threads.at(0).scopes.at(0);
    EXPECT_EQ(first.duration.count(), 236'364);
    const Trace::Arguments& values = trace.arguments.at(first.arguments);
    EXPECT_EQ(values.inputs.size() + values.outputs.size(), 4U);
  }
  for (const char* name : {"/trace.json", "/trace.pftrace", "/summary.json"}) {
    const recfn::Summary summary = recfn::load_summary(RECFN_RELEASE_1_1 + std::string(name));
    const auto& measures = summary.find("request")->measures;
    EXPECT_EQ(recfn::find_measure(measures, recfn::Measure::allocated_bytes)->total, 5'520U)
        << name;
    EXPECT_EQ(summary.tree.size(), 4U) << name;
  }
  EXPECT_EQ(
      recfn::load_summary(RECFN_RELEASE_1_1 "/summary.json").find("parse")->quantile(0.9).count(),
      10'720);
  const Trace crash = recfn::load_trace(RECFN_RELEASE_1_1 "/crash.json");
  EXPECT_EQ(crash.reason, "crash: SIGABRT in request");
  EXPECT_EQ(crash.size(), 25U);
}

TEST(Load, APftraceThatWasCutOffCountsEveryScopeThatIsMissing) {
  const Trace trace = full_run(1, 20);
  const std::string bytes = saved(trace, TraceFormat::perfetto);
  for (std::size_t size = 200; size < bytes.size(); size += 13) {
    const Trace read = loaded(bytes.substr(0, size));
    ASSERT_EQ(read.size() + read.dropped(), trace.size()) << size;
    // The last packets only repeat for viewers what has been read, so a cut between them is no
    // loss.
    ASSERT_TRUE(read.reason == "the file was cut off" || spelt_out(read) == spelt_out(trace))
        << size;
  }
}

TEST(Load, JsonThatWasCutOffGivesItsWholeEvents) {
  const std::string bytes = saved(small_run(), TraceFormat::json);
  const std::size_t lex = bytes.rfind("{\"ph\"");
  for (std::size_t size = lex + 1; size <= bytes.find('}', lex); ++size) {
    const Trace read = loaded(bytes.substr(0, size));
    ASSERT_EQ(read.size(), 3U) << size;
    ASSERT_EQ(read.dropped(), 1U) << size;
    ASSERT_EQ(read.reason, "the file was cut off");
  }
  EXPECT_EQ(loaded(bytes.substr(0, lex) + std::string(500, '\0')).size(), 3U);
  const std::string packed = saved(random_run(1, 2000), TraceFormat::json_gz);
  const Trace half = loaded(packed.substr(0, packed.size() / 2));
  EXPECT_TRUE(half.size() > 2000 && half.size() < 6000) << half.size();
  EXPECT_EQ(half.reason, "the file was cut off");
}

TEST(Load, DamageAnywhereGivesATraceOrARefusal) {
  std::mt19937 random(1);
  const std::string files[] = {saved(full_run(1, 20), TraceFormat::perfetto),
                               bytes_of(RECFN_RELEASE_1 "/trace.pftrace"),
                               bytes_of(RECFN_RELEASE_1 "/trace.json")};
  for (int round = 0; round < 900; ++round) {
    std::string bytes = files[round % 3];
    bytes[random() % bytes.size()] = static_cast<char>(random());
    std::error_code error;
    recfn::summarize(recfn::load_trace(ScratchFile(bytes).path, {1 << 20}, error));
    ASSERT_TRUE(!error || error == std::errc::bad_message || error == std::errc::invalid_argument ||
                error == std::errc::file_too_large)
        << round;
  }
}

TEST(Load, ARefusalNamesTheFileAndTheCause) {
  constexpr std::errc no_trace = std::errc::invalid_argument;
  EXPECT_EQ(refusal("", no_trace), "it is empty");
  EXPECT_EQ(refusal("name,calls", no_trace),
            "it is neither Chrome's JSON nor a .pftrace that recfn wrote");
  EXPECT_EQ(refusal(R"({"rows":[]})", no_trace), "it is JSON, but has no list \"traceEvents\"");
  EXPECT_EQ(refusal("[1,2]", no_trace), "it is JSON, but none of its items has a \"ph\"");
  EXPECT_EQ(
      refusal(R"([{"ph" 1}])", std::errc::bad_message),
      "it is damaged: invalid JSON at byte 7: Missing a colon after a name of object member.");
  EXPECT_EQ(refusal("\x1F\x8B\x07 junk", std::errc::bad_message),
            "it is damaged: gzip: unknown compression method");
  std::error_code error;
  recfn::load_trace(RECFN_RELEASE_1 "/absent", error);
  EXPECT_TRUE(error == std::errc::no_such_file_or_directory);
  recfn::load_trace(RECFN_RELEASE_1, error);
  EXPECT_TRUE(error == std::errc::is_a_directory);
  recfn::load_trace(RECFN_RELEASE_1 "/trace.json", error);
  EXPECT_FALSE(error);
}

TEST(Load, RefusesAFileAtEachLimit) {
  constexpr std::errc limit = std::errc::file_too_large;
  for (const TraceFormat format : {TraceFormat::perfetto, TraceFormat::json_gz}) {
    EXPECT_EQ(refusal(saved(random_run(1, 2000), format), limit, {100'000}),
              "it needs more than the memory limit of 100000 bytes");
  }
  EXPECT_EQ(refusal(std::string(201, '['), limit), "its JSON is nested more than 200 deep");
  EXPECT_EQ(refusal("[\"" + std::string(65 << 20, 'x'), limit),
            "it has a value of more than 64 MiB");
  EXPECT_EQ(refusal(saved({}, TraceFormat::perfetto) + "\n\xFF\xFF\xFF\x7F", limit),
            "it has a packet of more than 64 MiB");
}

}  // namespace

// The stored form: it reads back exactly, old files stay readable, and damage is pointed out.
#include <unistd.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/german_locale.hpp"
#include "timer/support.hpp"

namespace timer_test {
namespace {

namespace fs = std::filesystem;
using recfn::load_measurements;
using recfn::parse_measurements;

const char* const version_1_file = RECFN_TIMER_DATA "/measurements-v1.json";

std::string contents(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string version_1_with(const std::string& before, const std::string& after) {
  std::string text = contents(version_1_file);
  return text.replace(text.find(before), before.size(), after);
}

class Files : public testing::Test {
 protected:
  Files() { fs::create_directories(folder); }
  ~Files() override { fs::remove_all(folder); }

  const fs::path folder =
      fs::path(testing::TempDir()) / ("recfn-timer-" + std::to_string(getpid()));
  const std::vector<Measurement> stored = load_measurements(version_1_file);
};

TEST(Release1, ItsSavedMeasurementsOpenWhole) {
  const char* const path = RECFN_TIMER_DATA "/release-1.0.json";
  EXPECT_EQ(to_json(load_measurements(path)), contents(path));
}

// Never change the data file to make this pass: users have files like it.
TEST_F(Files, VersionOneStaysReadable) {
  ASSERT_EQ(stored.size(), 2U);
  const TaskSpec& task = stored[0].task();
  EXPECT_EQ(task.label + '/' + task.sub_label + '/' + task.description + '/' + task.env,
            "parse/café/simd/main");
  EXPECT_EQ(task.threads, 2);
  EXPECT_EQ(task.items, 100);
  EXPECT_EQ(task.bytes, 4096);
  EXPECT_EQ(stored[0].number_per_run(), 1000);
  EXPECT_EQ(stored[0].block_times(), (std::vector<Seconds>{2000us, 2100us, 1900us, 2050us}));
  EXPECT_EQ(stored[0].stop_reason(), StopReason::converged);
  EXPECT_EQ(stored[1].stop_reason(), StopReason::time_limit);
  EXPECT_FALSE(stored[1].optimized());
  EXPECT_EQ(to_json(stored), contents(version_1_file));
}

TEST_F(Files, SamplesAndLabelsReadBackExactly) {
  Random random(1);
  for (int reason = 0; reason <= static_cast<int>(StopReason::unmeasurable); ++reason) {
    std::vector<Seconds> times(100);
    for (Seconds& time : times) time = Seconds{std::pow(10, 20 * random.uniform() - 12)};
    const std::string label("\"\\\n\0é漢", 9);
    const Measurement original(INT64_MAX - reason, times, {label}, static_cast<StopReason>(reason));
    const std::vector<Measurement> read =
        parse_measurements(to_json(Compare({original, original})));
    ASSERT_EQ(read.size(), 2U);
    EXPECT_EQ(read[1].block_times(), times);
    EXPECT_EQ(read[1].number_per_run(), original.number_per_run());
    EXPECT_EQ(read[1].task().label, label);
    EXPECT_EQ(read[1].stop_reason(), original.stop_reason());
  }
  EXPECT_TRUE(parse_measurements(to_json(Compare({}))).empty());
}

TEST_F(Files, ReadsWhatOtherToolsMakeOfAFile) {
  for (const std::string& text :
       {version_1_with("{", "\xef\xbb\xbf{"), version_1_with("\n", "\r\n\t"),
        version_1_with(":1000,", ":1e3,"), version_1_with("\\u00e9", "é"),
        version_1_with("\"env\"", "\"added later\":{\"x\":[1]},\"env\"")}) {
    EXPECT_EQ(to_json(parse_measurements(text)), to_json(stored));
  }
}

TEST_F(Files, DamageIsReportedWithItsPlace) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "line 1, column 1"},
      {"[]", "the top level must be an object, not an array"},
      {std::string("\xff\xfe{\0", 4), "UTF-16"},
      {contents(version_1_file) + '\0' + "{}", "is a NUL"},
      {std::string(100'000, '['), "nested more than 64 deep"},
      {version_1_with("7200.5", "7200;5"), "line 3, column 178"},
      {version_1_with("7200.5", "1e999"), "line 3, column"},
      {version_1_with("recfn-measurements", "other"), "format must be \"recfn-measurements\""},
      {version_1_with("\"version\":1", "\"version\":2"), "version 2 needs a newer recfn"},
      {version_1_with("0.0019", "\"0.0019\""),
       "measurements[0].block_times[2] must be a number, not \"0.0019\""},
      {version_1_with("0.0019", "-1"), "measurements[0].block_times[2] must be within 0"},
      {version_1_with("7200.5", ""), "measurements[1].block_times must not be empty"},
      {version_1_with(":1000,", ":0.5,"), "measurements[0].number_per_run must be a whole number"},
      {version_1_with(":2,", ":4294967298,"), "measurements[0].threads must be a whole number"},
      {version_1_with("\"label\"", "\"lable\""), "measurements[0].label is missing"},
      {version_1_with("\"env\"", "\"label\""), "\"label\" appears twice"},
      {"{\"a\":1\n2\n", "line 2, column 1"},
      {"{\"version\":\"1.2.3\"}", "format is missing"},
      {R"({"format":"recfn-measurements","measurements":[1],"version":2})", "version 2 needs"},
      {R"({"format":"recfn-measurements","measurements":[]})", "version is missing"},
      {R"({"format":"recfn-measurements","version":1,"measurements":{}})", "must be an array"},
      {version_1_with("0.0019", "[1]"), "block_times[2] must be a number, not an array"},
      {version_1_with("time_limit", "bored"), "measurements[1].stop_reason must be"}};
  for (const auto& one : cases) {
    EXPECT_TRUE(contains(error_of([&] { parse_measurements(one.first); }), one.second));
  }
}

TEST_F(Files, EveryCutAndChangedByteIsReadOrRefused) {
  const std::string whole = contents(version_1_file);
  Random random(1);
  std::error_code error;
  for (std::size_t i = 0; i + 1 < whole.size(); ++i) {
    EXPECT_TRUE(parse_measurements(whole.substr(0, i), error).empty());
    EXPECT_EQ(error, std::errc::bad_message);
    std::string changed = whole;
    changed[i] = static_cast<char>(random.next());
    const std::size_t count = parse_measurements(changed, error).size();
    EXPECT_EQ(count, error ? 0U : 2U);
  }
}

TEST_F(Files, TheExtensionPicksTheFormat) {
  const std::vector<std::pair<std::string, std::string>> forms{{"a.json", to_json(stored)},
                                                               {"a.CSV", to_csv(stored)},
                                                               {"a.md", to_markdown(stored)},
                                                               {"a.svg", to_svg(stored)},
                                                               {"a.txt", to_table(stored)}};
  for (const auto& [name, text] : forms) {
    save(stored, folder / name);
    EXPECT_EQ(contents(folder / name), text);
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 5);
  EXPECT_TRUE(contains(error_of([&] { save(stored, folder / "a.xls"); }), "a.xls' must end in"));
}

#ifndef _WIN32
TEST_F(Files, SavingThroughALinkReplacesItsTarget) {
  std::ofstream(folder / "real.json") << "old";
  fs::create_symlink("real.json", folder / "link.json");
  save(stored, folder / "link.json");
  EXPECT_EQ(contents(folder / "real.json"), to_json(stored));
}
#endif

TEST_F(Files, FailuresNameThePath) {
  using std::system_error;
  EXPECT_TRUE(
      contains(error_of<system_error>([&] { save(stored, folder / "no/a.json"); }), "no/a.json"));
  EXPECT_TRUE(
      contains(error_of<system_error>([&] { load_measurements(folder / "b.json"); }), "b.json"));
  std::ofstream(folder / "bad.json") << "{\n  oops";
  EXPECT_TRUE(contains(error_of([&] { load_measurements(folder / "bad.json"); }),
                       "bad.json: line 2, column 3"));

  std::error_code error;
  save(stored, folder / "no/a.json", error);
  EXPECT_EQ(error, std::errc::no_such_file_or_directory);
  load_measurements(folder, error);
  EXPECT_EQ(error, std::errc::is_a_directory);
  EXPECT_EQ(load_measurements(version_1_file, error).size(), 2U);
  EXPECT_FALSE(error);
}

#ifndef _WIN32
TEST_F(Files, AnOlderFileSurvivesAFailedWrite) {
  const fs::path path = folder / "a.json";
  std::ofstream(path) << "old";
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tiny{10, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  std::error_code error;
  save(stored, path, error);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(error, std::errc::file_too_large);
  EXPECT_EQ(contents(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}
#endif

#ifdef RECFN_HAS_GERMAN_LOCALE
TEST_F(Files, OutputIsTheSameBytesInAGermanLocale) {
  expect_the_same_in_a_german_locale([] {
    const std::vector<Measurement> read = load_measurements(version_1_file);
    FakeClock clock;
    std::ostringstream out;
    out << read[0] << read[1] << Compare(read) << to_json(read) << to_csv(read) << to_markdown(read)
        << to_svg(read) << recfn::compare_paired(clock.timer(1000), clock.timer(1021));
    return out.str();
  });
}
#endif

}  // namespace
}  // namespace timer_test

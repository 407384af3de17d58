// Wrong, endless and oversized files are refused by name, early, and within a memory cap.
#include <sys/stat.h>
#include <unistd.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <array>
#include <filesystem>
#include <fstream>
#include <thread>

#include "timer/support.hpp"

namespace timer_test {
namespace {

using recfn::load_measurements;

constexpr std::size_t mib = std::size_t{1} << 20;
const char* const opening = R"({"format":"recfn-measurements","version":1,"measurements":[)";

std::string repeated(const std::string& part, std::size_t count) {
  std::string text;
  text.reserve(part.size() * count);
  for (; count > 0; --count) text += part;
  return text;
}

class ReaderLimits : public testing::Test {
 protected:
  ~ReaderLimits() override { std::filesystem::remove(path); }

  template <class Error>
  std::string refusal() const {
    return error_of<Error>([&] { load_measurements(path); });
  }

  const std::string path = testing::TempDir() + "recfn-limits-" + std::to_string(getpid());
};

TEST_F(ReaderLimits, AWrongFileIsRefusedWithinItsFirstMegabytes) {
  const std::string too_long = "a string, unknown fields or white space go on for over 4 MiB";
  const std::vector<std::array<std::string, 3>> cases{
      {R"({"traceEvents":[)", R"({"ph":"X","name":"a"},)", "not a file of measurements"},
      {"[", R"("an event of a trace",)", "the top level must be an object"},
      {"", " ", "not a file of measurements"},
      {"{", R"("some key":"some value",)", "not a file of measurements"},
      {"", R"({"a":)", "values are nested more than 64 deep"},
      {R"({"format":"other","measurements":[)", "1,", "format must be"},
      {opening, R"("not an object",)", "measurements[0] must be an object"},
      {std::string(opening) + R"({"label":")", "x", too_long},
      {std::string(opening) + R"({"items":1)", "0", too_long}};
  for (const auto& [start, part, cause] : cases) {
    // A reader that went on would complain of the NULs that follow.
    std::ofstream(path) << start << repeated(part, 5 * mib / part.size());
    std::filesystem::resize_file(path, 200 * mib);
    EXPECT_TRUE(contains(refusal<std::invalid_argument>(), path + ": " + cause));
  }
}

TEST_F(ReaderLimits, AnOversizedFileIsRefusedUnread) {
  std::ofstream(path) << "?";
  std::filesystem::resize_file(path, 256 * mib + 1);
  EXPECT_TRUE(contains(refusal<std::system_error>(), path + ": over 256 MiB"));
  std::error_code error;
  load_measurements(path, error);
  EXPECT_EQ(error, std::errc::file_too_large);
}

TEST_F(ReaderLimits, LongRunsAndLongNamesOpenWhole) {
  const Measurement large(1, std::vector<Seconds>(400'000, Seconds{1.2345678e-5}),
                          {std::string(3 * mib, 'x')});
  save(Compare({large}), path + ".json");
  std::filesystem::rename(path + ".json", path);
  const std::vector<Measurement> read = load_measurements(path);
  ASSERT_EQ(read.size(), 1U);
  EXPECT_TRUE(read[0].block_times() == large.block_times());
  EXPECT_TRUE(read[0].task().label == large.task().label);
}

#ifndef _WIN32
TEST_F(ReaderLimits, AnEndlessDeviceIsRefused) {
  EXPECT_TRUE(contains(error_of([] { load_measurements("/dev/zero"); }),
                       "/dev/zero: the text is UTF-16 or binary"));
}

TEST_F(ReaderLimits, AFifoIsReadIfItHasAWriterAndRefusedIfNot) {
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_TRUE(contains(refusal<std::system_error>(),
                       path + "', a pipe or device that kept it waiting for 2 s"));
  std::thread writer([&] { std::ofstream(path) << to_json(Compare({around(1), around(2)})); });
  std::error_code error;
  EXPECT_EQ(load_measurements(path, error).size(), 2U);
  writer.join();
}
#endif

// Sanitizers need address space of their own, and qemu does not pass the limit on.
#ifdef RECFN_TEST_MEMORY_CAP
TEST_F(ReaderLimits, TooManySamplesAreAnErrorWithOrWithoutTheMemoryForThem) {
  std::ofstream(path) << opening << R"({"block_times":[)" << repeated("0,", 20'000'001);
  EXPECT_TRUE(contains(refusal<std::system_error>(), path + ": over 20000000 block times"));

  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  const rlimit cap{pages * static_cast<rlim_t>(getpagesize()) + 16 * mib, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &cap), 0);
  std::error_code error;
  load_measurements(path, error);
  const std::string message = refusal<std::system_error>();
  setrlimit(RLIMIT_AS, &usual);
  EXPECT_EQ(error, std::errc::not_enough_memory);
  EXPECT_TRUE(contains(message, path + ": its measurements do not fit"));
}
#endif

}  // namespace
}  // namespace timer_test

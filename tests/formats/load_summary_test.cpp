#include <gtest/gtest.h>
#include <unistd.h>
#include <recfn/export.hpp>
#include <recfn/load.hpp>

#include <fstream>

#include "formats/summaries.hpp"

namespace load_summary_tests {
namespace {

using recfn::load_summary;
using recfn::Summary;
using summaries::mentions;

class LoadSummary : public testing::Test {
 protected:
  ~LoadSummary() override { std::filesystem::remove(path); }

  Summary load_text(const std::string& text, const recfn::LoadOptions& options = {}) const {
    std::ofstream(path) << text;
    return load_summary(path, options);
  }

  std::string refusal(const std::string& text, std::errc code,
                      const recfn::LoadOptions& options = {}) const {
    try {
      load_text(text, options);
    } catch (const std::system_error& error) {
      EXPECT_EQ(error.code(), code) << error.what();
      EXPECT_TRUE(mentions(error.what(), path)) << error.what();
      return error.what();
    }
    ADD_FAILURE() << "it took " << text;
    return "";
  }

  std::string changed(const std::string& from, const std::string& to) const {
    return std::string(small).replace(small.find(from), from.size(), to);
  }

  const std::string path = testing::TempDir() + "summary-" + std::to_string(::getpid()) + ".json";
  const std::string small = to_json(summarize(traces::small_run()));
};

TEST_F(LoadSummary, ReadsBackAllThatWasSaved) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    Summary summary = summarize(traces::random_run(seed, 100), {seed % 2 == 0});
    summary.process = "app (7)";
    summary.dropped_events = 3;
    summary.rows[0].short_name = "\"\n";
    summary.rows[0].estimated = summary.rows[0].muted = true;
    summary.rows[0].error = 1.5;
    const Summary loaded = load_text(to_json(summary));
    EXPECT_EQ(to_json(loaded), to_json(summary));
    for (const double q : {0.1, 0.37, 0.999})
      EXPECT_EQ(loaded.rows.at(0).quantile(q), summary.rows[0].quantile(q));
  }
}

TEST_F(LoadSummary, OpensTheFileOfRelease1Whole) {
  const std::string written = to_json(load_summary(RELEASE_1_SUMMARY));
  std::ifstream file(RELEASE_1_SUMMARY);
  int rows = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.rfind("{\"name\"", 0) != 0) continue;
    EXPECT_TRUE(mentions(written, line.substr(0, line.rfind('}')))) << line << written;
    ++rows;
  }
  EXPECT_EQ(rows, 4);
  EXPECT_TRUE(mentions(written, R"("duration_ns":26545147,"overhead_ns":2372,"dropped":0,)"));
}

TEST_F(LoadSummary, SummarizesATrace) {
  save(traces::small_run(), path);
  EXPECT_EQ(load_summary(path).find("parse")->self->count(), 3'500'000);
  EXPECT_TRUE(std::holds_alternative<recfn::Trace>(recfn::load(path)));
}

TEST_F(LoadSummary, TakesWhatOtherToolsMakeOfIt) {
  EXPECT_EQ(to_json(load_text("\xEF\xBB\xBF" + small + "\r\n")), small);
  EXPECT_EQ(
      to_json(load_text(changed("\"calls\":1,", R"("new":[{"calls":9},[[2]]], "calls":1.0,)"))),
      small);
}

TEST_F(LoadSummary, NamesTheFileAndTheDamage) {
  const auto damage = [&](const std::string& text) {
    return refusal(text, std::errc::bad_message);
  };
  EXPECT_PRED2(mentions, damage(changed("\"version\":1", "\"version\":2")), "version 2");
  EXPECT_PRED2(mentions, damage(changed("\"version\":1", "\"version\":NaN")), "JSON at byte");
  EXPECT_PRED2(mentions, damage(changed("\"calls\":2", "\"calls\":-2")), "rows[1]: calls");
  EXPECT_PRED2(mentions, damage(changed("\"parent\":0", "\"parent\":9")), "tree[1]: parent");
  EXPECT_PRED2(mentions, damage(changed("\"histogram\":[", "\"histogram\":[[1],")), "histogram");
  EXPECT_PRED2(mentions, damage("{\"rows\":[{\"a\":" + std::string(100'000, '[')), "nested");
  for (std::size_t size = small.find('[') + 1; size + 1 < small.size(); size += 7) {
    EXPECT_PRED2(mentions, damage(small.substr(0, size)), "cut off");
  }
  EXPECT_PRED2(mentions, refusal(small, std::errc::file_too_large, {1000}), "memory limit");
}

TEST_F(LoadSummary, SetsAndClearsAnErrorCode) {
  std::error_code error;
  EXPECT_TRUE(load_summary(path, error).rows.empty());
  EXPECT_EQ(error, std::errc::no_such_file_or_directory);
  EXPECT_EQ(load_summary(RELEASE_1_SUMMARY, error).rows.size(), 4U);
  EXPECT_FALSE(error);
}

}  // namespace
}  // namespace load_summary_tests

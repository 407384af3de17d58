#include "base/patterns.hpp"

#include <gtest/gtest.h>

#include <random>

#include "base/utf8.hpp"

namespace core_test {
namespace {

using recfn::base::cut_text;
using recfn::base::matches;

bool matches_by_definition(std::string_view pattern, std::string_view text) {
  if (pattern.empty()) return text.empty();
  if (pattern[0] == '*') {
    return matches_by_definition(pattern.substr(1), text) ||
           (!text.empty() && matches_by_definition(pattern, text.substr(1)));
  }
  const bool any = pattern[0] == '?';
  if (pattern[0] == '\\' && pattern.size() > 1) pattern.remove_prefix(1);
  return !text.empty() && (any || pattern[0] == text[0]) &&
         matches_by_definition(pattern.substr(1), text.substr(1));
}

TEST(Pattern, MatchesWholeNames) {
  EXPECT_TRUE(matches("query*", "query"));
  EXPECT_TRUE(matches("*::run?", "Parser::run2"));
  EXPECT_TRUE(matches("operator\\*", "operator*"));
  EXPECT_FALSE(matches("operator\\*", "operator+"));
  EXPECT_FALSE(matches("query", "query users"));
}

TEST(Pattern, AgreesWithItsDefinitionOnRandomStrings) {
  std::mt19937 random(1);
  const auto some = [&] {
    std::string text(random() % 7, ' ');
    for (char& byte : text) byte = "aab*?\\"[random() % 6];
    return text;
  };
  for (int i = 0; i < 100'000; ++i) {
    const std::string pattern = some();
    const std::string text = some();
    ASSERT_EQ(matches(pattern, text), matches_by_definition(pattern, text))
        << pattern << ' ' << text;
  }
}

TEST(CutText, NeverSplitsACharacter) {
  const std::string text = "a\xF0\x9F\x98\x80\xC3\xA9";
  const std::size_t kept[] = {0, 1, 1, 1, 1, 5, 5, 7, 7};
  for (std::size_t limit = 0; limit < std::size(kept); ++limit) {
    EXPECT_EQ(cut_text(text, limit).size(), kept[limit]) << limit;
  }
  EXPECT_EQ(cut_text(std::string(9, '\x80'), 6).size(), 6U);
}

}  // namespace
}  // namespace core_test

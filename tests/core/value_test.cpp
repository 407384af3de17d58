#include <gtest/gtest.h>
#include <recfn/value.hpp>

#include <array>
#include <filesystem>
#include <limits>
#include <vector>

namespace core_test {
namespace {

using recfn::Value;
using recfn::ValueType;

std::vector<std::int64_t> items_of(Value value) {
  const recfn::IntList list = value.as_list();
  return {list.begin(), list.end()};
}

TEST(Value, KeepsNumbersAtTheirExtremes) {
  enum class Level : short { low = -3 };
  EXPECT_EQ(Value(true).type(), ValueType::boolean);
  EXPECT_EQ(Value(INT64_MIN).as_int(), INT64_MIN);
  EXPECT_EQ(Value(UINT64_MAX).type(), ValueType::unsigned_integer);
  EXPECT_EQ(Value(UINT64_MAX).as_uint(), UINT64_MAX);
  EXPECT_EQ(Value(Level::low).as_int(), -3);
  EXPECT_EQ(Value(0.5F).as_double(), 0.5);
  EXPECT_EQ(Value(0.25L).as_double(), 0.25);
}

TEST(Value, ConvertsBetweenNumbersAndGivesNothingForAMismatch) {
  EXPECT_EQ(Value(-2).as_double(), -2);
  EXPECT_EQ(Value(-2.9).as_int(), -2);
  EXPECT_EQ(Value(1e300).as_int(), 0);
  EXPECT_EQ(Value(1e19).as_int(), 0);
  EXPECT_EQ(Value(1e19).as_uint(), 10'000'000'000'000'000'000U);
  EXPECT_EQ(Value(-2.9).as_uint(), 0U);
  EXPECT_EQ(Value(std::numeric_limits<double>::quiet_NaN()).as_int(), 0);
  EXPECT_TRUE(Value(-0.5).as_bool());
  EXPECT_FALSE(Value(0).as_bool());
  EXPECT_EQ(Value("12").as_int(), 0);
  EXPECT_EQ(Value(12).as_string(), "");
  EXPECT_TRUE(Value("12").as_list().empty());
}

TEST(Value, ViewsEverySortOfString) {
  const char unterminated[2] = {'a', 'b'};
  char buffer[8] = "ab";
  const std::string with_zero("a\0b", 3);
  EXPECT_EQ(Value(unterminated).as_string(), "ab");
  EXPECT_EQ(Value(buffer).as_string(), "ab");
  EXPECT_EQ(Value(static_cast<char*>(buffer)).as_string(), "ab");
#ifndef _WIN32
  EXPECT_EQ(Value(std::filesystem::path("ab")).as_string(), "ab");
#endif
  EXPECT_EQ(Value(with_zero).as_string(), with_zero);
  EXPECT_EQ(Value(nullptr).type(), ValueType::string);
  EXPECT_EQ(Value(u8"ab").as_string(), "ab");
  EXPECT_EQ(Value(&u8"ab"[0]).as_string(), "ab");
  EXPECT_EQ(Value(std::filesystem::path("ab").u8string()).as_string(), "ab");
}

TEST(Value, ViewsListsOfEveryWidth) {
  const std::vector<std::int64_t> negative = {-1, 2};
  const int plain[] = {-1, 2};
  EXPECT_EQ(items_of(plain), negative);
  EXPECT_EQ(items_of(negative), negative);
  EXPECT_EQ(items_of(std::array<std::int8_t, 2>{-1, 2}), negative);
  EXPECT_EQ(items_of(std::initializer_list<short>{-1, 2}), negative);
  EXPECT_EQ(items_of(recfn::IntList(plain, 2)), negative);
  EXPECT_EQ(items_of(std::vector<std::uint8_t>{255}), std::vector<std::int64_t>{255});
  EXPECT_EQ(items_of(std::vector<std::uint16_t>{65535}), std::vector<std::int64_t>{65535});
  EXPECT_EQ(items_of(std::vector<std::uint32_t>{UINT32_MAX}),
            std::vector<std::int64_t>{UINT32_MAX});
}

}  // namespace
}  // namespace core_test

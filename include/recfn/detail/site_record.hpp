// The constant that each guard leaves in the program, and the compile-time checks of its arguments.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/limits.hpp>
#include <recfn/site.hpp>
#include <recfn/value.hpp>

#include <atomic>
#include <cstdint>
#include <string_view>
#include <type_traits>

RECFN_NAMESPACE_BEGIN
namespace detail {

enum class Naming : std::uint8_t { constant, dynamic, function };

struct Site {
  std::string_view name;
  std::string_view category;
  const char* file;
  std::uint32_t line;
  Kind kind;
  Naming naming;
  // Zero until the site is first observed.
  mutable std::atomic<std::uint32_t> id{0};
};

// The site of an expression guard lives in a lambda, where __func__ no longer names the caller.
constexpr Naming naming_of(std::string_view name) noexcept {
  return name == "operator()" ? Naming::function : Naming::constant;
}

template <class T>
inline constexpr bool is_text = std::is_convertible_v<const T&, std::string_view>;

template <class Name>
constexpr void check_name() noexcept {
  static_assert(is_text<Name> || is_path<Name>, "recfn: a name must be a string");
}

template <class... Items>
constexpr void check_inputs() noexcept {
  static_assert(
      sizeof...(Items) % 2 == 0,
      "recfn: inputs come in pairs: key, value, key, value. A category needs an _IN form");
  static_assert(sizeof...(Items) / 2 <= limits::inputs, "recfn: a guard takes 16 inputs at most");
  static_assert(
      [] {
        const bool text[] = {is_text<Items>...};
        for (std::size_t i = 0; i < sizeof...(Items); i += 2) {
          if (!text[i]) return false;
        }
        return true;
      }(),
      "recfn: an input's key must be a string");
}

template <class Number>
constexpr void check_count() noexcept {
  static_assert(std::is_arithmetic_v<Number>,
                "recfn: a counter's value must be a number; load() an atomic");
}

}  // namespace detail
RECFN_NAMESPACE_END

// The constant that each guard leaves in the program, and the compile-time checks of its arguments.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/limits.hpp>
#include <recfn/site.hpp>
#include <recfn/value.hpp>

#include <cstdint>
#include <string_view>
#include <type_traits>

RECFN_NAMESPACE_BEGIN
namespace detail {

constexpr recfn_site site_record(std::string_view name, std::string_view category, const char* file,
                                 std::uint32_t line, Kind kind, std::uint8_t naming) noexcept {
  recfn_site site{};
  site.line = line;
  site.name = name.data();
  site.category = category.data();
  site.file = file;
  site.name_size = static_cast<std::uint32_t>(name.size());
  site.category_size = static_cast<std::uint32_t>(category.size());
  site.kind = static_cast<std::uint8_t>(kind);
  site.naming = naming;
  site.abi_version = RECFN_ABI_VERSION;
  return site;
}

// Can be constexpr, which refuses a name that is not a constant, and is still writable.
struct ConstantSite {
  mutable recfn_site record;
};

// An expression's site lives in a lambda, where __func__ and the like no longer name the caller.
enum class Form : std::uint8_t { statement, expression };

constexpr bool spells_signature(std::string_view spelling) noexcept {
  return spelling == "__PRETTY_FUNCTION__";
}

constexpr bool mentions_function(std::string_view spelling) noexcept {
  return spelling[0] != '"' && (spelling.find("__func__") != std::string_view::npos ||
                                spelling.find("FUNCTION") != std::string_view::npos);
}

constexpr recfn_site site_in_form(Form form, recfn_site site) noexcept {
  site.ends_with_block = form == Form::statement ? 1 : 0;
  return site;
}

// `spelling` is how the guard's source gives the name. A literal is always meant as it is.
constexpr recfn_site constant_site(Form form, std::string_view name, std::string_view spelling,
                                   std::string_view signature, std::string_view category,
                                   const char* file, std::uint32_t line, Kind kind) noexcept {
  const bool in_lambda = form == Form::expression;
  const bool by_function =
      spelling == "__func__" || spelling == "__FUNCTION__" ||
      (in_lambda && (spells_signature(spelling) || (name == "operator()" && spelling[0] != '"')));
  if (by_function) name = in_lambda ? std::string_view("") : signature;
  return site_in_form(form,
                      site_record(name, category, file, line, kind,
                                  by_function ? RECFN_NAMED_BY_FUNCTION : RECFN_NAMED_BY_SITE));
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

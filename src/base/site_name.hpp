// The ways to spell the name of a guard that is named after its function. Nothing here uses the
// heap, since filters run inside guards.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/namespace.hpp"
#include "base/patterns.hpp"

RECFN_BASE_BEGIN

struct SiteName {
  std::string_view name{};
  /// Otherwise `name` is its only spelling.
  bool by_function = false;
  /// As GCC or Clang write __PRETTY_FUNCTION__. Any other text is one more spelling.
  std::string_view signature{};
  std::string_view file{};
  std::uint32_t line = 0;

  /// For a SiteInfo.
  template <class Site>
  static SiteName of(const Site& site) noexcept {
    return {site.name, site.named_by_function, site.signature, site.location.file,
            site.location.line};
  }

  bool is_lambda() const noexcept;

  /// Visits the spellings until `test` returns true: the name, and then ever more of the function's
  /// scopes, template arguments, parameters and place. Some come twice, and very long ones never.
  template <class Test>
  bool any_spelling(Test test) const {
    return visit([](void* context,
                    std::string_view text) -> bool { return (*static_cast<Test*>(context))(text); },
                 &test);
  }

  /// A pattern is held against the longer spellings only if it looks like one of them, so that `p*`
  /// does not take `physics::update`.
  bool matches(std::string_view pattern) const noexcept {
    constexpr std::size_t nowhere = std::string_view::npos;
    const bool with_place = pattern.find(" at ") != nowhere;
    if (!with_place && pattern.find("::") == nowhere && pattern.find_first_of("<(.") == nowhere) {
      return base::matches(pattern, name);
    }
    return any_spelling([&](std::string_view text) {
      // A whole signature starts with the type that it returns, and so has to be given exactly.
      if (text.data() == signature.data() && text.find('(') != nowhere) return text == pattern;
      return (with_place || text == name || text.find(" at ") == nowhere) &&
             base::matches(pattern, text);
    });
  }

 private:
  bool visit(bool (*test)(void*, std::string_view), void* context) const;
};

/// With nothing in `include`, every name passes that is not excluded.
template <class Patterns>
bool passes_filter(const Patterns& include, const Patterns& exclude,
                   const SiteName& name) noexcept {
  const auto matches = [&](std::string_view pattern) { return name.matches(pattern); };
  return (include.empty() || std::any_of(include.begin(), include.end(), matches)) &&
         std::none_of(exclude.begin(), exclude.end(), matches);
}

/// The part after the last slash.
inline std::string_view file_name_of(std::string_view path) noexcept {
  return path.substr(path.find_last_of("/\\") + 1);
}

RECFN_BASE_END

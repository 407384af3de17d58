// What the guards are under RECFN_DISABLE: the same interface, with no code and no library.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/detail/site_record.hpp>

#include <cstddef>
#include <string_view>

RECFN_NAMESPACE_BEGIN

// A namespace of their own lets disabled and enabled code share a program.
inline namespace disabled {

class [[nodiscard]] RecordFunction {
 public:
  constexpr RecordFunction() noexcept = default;
  [[nodiscard]] constexpr explicit RecordFunction(std::nullptr_t) noexcept {}
  RecordFunction(RecordFunction&&) noexcept = default;
  RECFN_DETAIL_INLINE RecordFunction& operator=(RecordFunction&&) noexcept { return *this; }
  // Not defaulted, here and below: a trivial guard would draw an unused-variable warning.
  RECFN_DETAIL_INLINE ~RecordFunction() {}

  RECFN_DETAIL_INLINE bool wants_outputs() const noexcept { return false; }
  template <class T>
  RECFN_DETAIL_INLINE void output(std::string_view, const T&) noexcept {}
  RECFN_DETAIL_INLINE void end() noexcept {}
  RECFN_DETAIL_INLINE recfn_frame* release() noexcept { return nullptr; }
};

class [[nodiscard]] AsyncRecordFunction : private RecordFunction {
 public:
  constexpr AsyncRecordFunction() noexcept = default;
  [[nodiscard]] constexpr explicit AsyncRecordFunction(std::nullptr_t) noexcept {}
  AsyncRecordFunction(AsyncRecordFunction&&) noexcept = default;
  RECFN_DETAIL_INLINE AsyncRecordFunction& operator=(AsyncRecordFunction&&) noexcept {
    return *this;
  }

  using RecordFunction::end;
  using RecordFunction::output;
  using RecordFunction::release;
  using RecordFunction::wants_outputs;
};

class [[nodiscard]] EnabledGuard {
 public:
  [[nodiscard]] RECFN_DETAIL_INLINE explicit EnabledGuard(bool) noexcept {}
  EnabledGuard(const EnabledGuard&) = delete;
  EnabledGuard& operator=(const EnabledGuard&) = delete;
  RECFN_DETAIL_INLINE ~EnabledGuard() {}
};

}  // namespace disabled

namespace detail {
inline namespace disabled {

struct StatementGuard {
  RECFN_DETAIL_INLINE void adopt(std::nullptr_t) noexcept {}
};

template <class... Items>
constexpr std::nullptr_t mention(const Items&...) noexcept {
  return nullptr;
}

}  // namespace disabled
}  // namespace detail
RECFN_NAMESPACE_END

// The arguments count as used, and are never evaluated.
#define RECFN_DETAIL_MENTION(...) (false ? ::recfn::detail::mention(__VA_ARGS__) : nullptr)

#define RECFN_DETAIL_OPEN_CONSTANT_BARE(kind, site, function, name) RECFN_DETAIL_MENTION(site)
#define RECFN_DETAIL_OPEN_CONSTANT_INPUTS(kind, site, function, name, ...) \
  RECFN_DETAIL_MENTION(site, __VA_ARGS__)
#define RECFN_DETAIL_OPEN_DYNAMIC_BARE(kind, site, function, text) RECFN_DETAIL_MENTION(site, text)
#define RECFN_DETAIL_OPEN_DYNAMIC_INPUTS(kind, site, function, ...) \
  RECFN_DETAIL_MENTION(site, __VA_ARGS__)
#define RECFN_DETAIL_OPEN_COUNTER(site, function, number) RECFN_DETAIL_MENTION(site, number)

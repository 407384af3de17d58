// Guards whose names are known only at run time, as in a language binding or an interpreter.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/detail/site_record.hpp>
#include <recfn/record_function.hpp>
#include <recfn/site.hpp>
#include <recfn/value.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

RECFN_NAMESPACE_BEGIN

namespace detail {
/// As recfn_prepare(), for RuntimeSite::begin_torch_op().
RECFN_API recfn_step prepare_torch_op(recfn_site& site, const char* function, double offered);
}  // namespace detail

#ifdef RECFN_DISABLE
inline namespace disabled {
#endif

/// Made once, and then as cheap as a constant guard: it is filtered, sampled and muted like one.
/// Any number of threads may use it. It may be destroyed while its scopes are open.
///
/// `get_inputs` is nullptr, or a callable that gives `Arguments`. It is called only if an observer
/// of this call wants inputs. If it throws, the exception reaches you and the scope never starts.
class RuntimeSite {
 public:
  /// In place of a name: each call gives its own, as with RECFN_DYNAMIC_BEGIN.
  struct DynamicName {};
  /// In place of a name: a function's, as with RECFN_FUNCTION. Functions of one `name` get rows of
  /// their own, told apart by `qualified_name` or else by their place.
  struct FunctionName {
    std::string_view name;
    std::string_view qualified_name;
  };

  /// Copies the strings.
  explicit RuntimeSite(std::string_view name, std::string_view category = "default",
                       std::string_view file = {}, std::uint32_t line = 0,
                       std::string_view function = {})
      : name_(name), category_(category), file_(file), function_(function) {
    for (int kind = RECFN_KIND_SCOPE; kind <= RECFN_KIND_COUNTER; ++kind) {
      records_[kind] = detail::site_record(name_, category_, file_.c_str(), line,
                                           static_cast<Kind>(kind), RECFN_NAMED_BY_SITE);
    }
  }

  explicit RuntimeSite(DynamicName, std::string_view category = "default",
                       std::string_view file = {}, std::uint32_t line = 0,
                       std::string_view function = {})
      : RuntimeSite("", category, file, line, function) {
    for (recfn_site& each : records_) {
      if (each.kind != RECFN_KIND_COUNTER) each.naming = RECFN_NAMED_BY_CALL;
    }
  }

  explicit RuntimeSite(const FunctionName& function, std::string_view category,
                       std::string_view file, std::uint32_t line)
      : RuntimeSite(function.qualified_name, category, file, line, function.name) {
    for (recfn_site& each : records_) each.naming = RECFN_NAMED_BY_FUNCTION;
  }

  RuntimeSite(const RuntimeSite&) = delete;
  RuntimeSite& operator=(const RuntimeSite&) = delete;

  std::string_view name() const noexcept {
    return records_[0].naming == RECFN_NAMED_BY_FUNCTION ? function_ : name_;
  }
  std::string_view category() const noexcept { return category_; }
  bool has_dynamic_name() const noexcept { return records_[0].naming == RECFN_NAMED_BY_CALL; }

  template <class GetInputs = std::nullptr_t>
  RECFN_DETAIL_INLINE RecordFunction begin(GetInputs get_inputs = nullptr,
                                           std::string_view dynamic_name = {}) const {
    return RecordFunction(open(Kind::scope, get_inputs, dynamic_name));
  }

  template <class GetInputs = std::nullptr_t>
  RECFN_DETAIL_INLINE AsyncRecordFunction begin_async(GetInputs get_inputs = nullptr,
                                                      std::string_view dynamic_name = {}) const {
    return AsyncRecordFunction(open(Kind::async, get_inputs, dynamic_name));
  }

  template <class GetInputs = std::nullptr_t>
  RECFN_DETAIL_INLINE void instant(GetInputs get_inputs = nullptr,
                                   std::string_view dynamic_name = {}) const {
    RecordFunction(open(Kind::instant, get_inputs, dynamic_name)).end();
  }

  /// A counter has no dynamic name.
  RECFN_DETAIL_INLINE void count(double value) const {
    const Argument input{"value", value};
    const auto get_inputs = [&input] { return Arguments(&input, 1); };
    RecordFunction(open(Kind::counter, get_inputs, {})).end();
  }

  /// For the source in <recfn/torch_ops.hpp>, which offers a random share `offered` of its calls,
  /// above 0. Only observers with needs_torch_ops() take them, each at its own rate or else at that
  /// one. `kind` is scope or async. Pass the result to recfn_end(), unless it is null.
  template <class GetInputs>
  [[nodiscard]] recfn_frame* begin_torch_op(
      [[maybe_unused]] Kind kind, [[maybe_unused]] double offered,
      [[maybe_unused]] GetInputs get_inputs,
      [[maybe_unused]] std::string_view dynamic_name = {}) const {
#ifdef RECFN_DISABLE
    return nullptr;
#else
    const recfn_step step = detail::prepare_torch_op(record(kind), function_.c_str(), offered);
    return take_later_steps(step, has_dynamic_name(), get_inputs, dynamic_name);
#endif
  }

 private:
  recfn_site& record(Kind kind) const noexcept { return records_[static_cast<int>(kind)]; }

#ifdef RECFN_DISABLE
  template <class GetInputs>
  static std::nullptr_t open(Kind, GetInputs&, std::string_view) noexcept {
    return nullptr;
  }
#else
  template <class GetInputs>
  RECFN_DETAIL_INLINE recfn_frame* open(Kind kind, GetInputs& get_inputs,
                                        std::string_view dynamic_name) const {
    recfn_site* site = &record(kind);
    if (!recfn_is_due(site, static_cast<int>(kind))) return nullptr;
    const bool dynamic = site->naming == RECFN_NAMED_BY_CALL;
    if (std::is_null_pointer_v<GetInputs> && !dynamic) return recfn_begin(site, function_.c_str());
    const recfn_step step = recfn_prepare(site, function_.c_str());
    return take_later_steps(step, dynamic, get_inputs, dynamic_name);
  }

  template <class GetInputs>
  RECFN_DETAIL_INLINE static recfn_frame* take_later_steps(recfn_step step, bool dynamic,
                                                           [[maybe_unused]] GetInputs& get_inputs,
                                                           std::string_view dynamic_name) {
    constexpr bool has_inputs = !std::is_null_pointer_v<GetInputs>;
    if (step == RECFN_PENDING && dynamic) {
      step = detail::PendingFrame().name(dynamic_name, has_inputs);
    }
    if constexpr (has_inputs) {
      if (step == RECFN_PENDING) step = detail::PendingFrame().listed_inputs(get_inputs());
    }
    return recfn_frame_of(step);
  }
#endif

  std::string name_;
  std::string category_;
  std::string file_;
  std::string function_;
  mutable recfn_site records_[4];  // By Kind.
};

#ifdef RECFN_DISABLE
}  // namespace disabled
#endif

RECFN_NAMESPACE_END

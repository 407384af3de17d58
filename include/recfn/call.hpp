// What an observer is told of one call.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/site.hpp>
#include <recfn/value.hpp>

#include <cstdint>
#include <string_view>

RECFN_NAMESPACE_BEGIN

namespace detail {

// A free frame holds these defaults, so that the commonest call has only its site to write.
struct CallFields {
  std::uint32_t site_id = 0;
  std::uint32_t thread_id = 0;
  std::uint32_t thread_index = 0;
  std::uint16_t slot = 0;
  std::uint16_t depth = 0;
  bool plain = true;
  Kind kind = Kind::scope;
  std::uint8_t input_count = 0;
  std::uint8_t output_count = 0;
  std::uint16_t name_size = 0;
  bool marked_exception = false;
  const Argument* arguments = nullptr;
  double weight = 1;
  const char* name = nullptr;  // Null unless it is dynamic.
  std::uint64_t id = 0;
  std::uint64_t parent_id = 0;
};

}  // namespace detail

/// The call, and every view that it gives, lasts for one callback.
class Call {
 public:
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  std::string_view name() const noexcept {
    return has_dynamic_name() ? std::string_view(fields_.name, fields_.name_size) : site().name;
  }
  /// "default" unless the guard gave one.
  std::string_view category() const noexcept { return site().category; }
  const Location& location() const noexcept { return site().location; }
  Kind kind() const noexcept { return fields_.kind; }

  /// During start, if the observer needs inputs. A counter always has one, "value".
  Arguments inputs() const noexcept { return {fields_.arguments, fields_.input_count}; }
  /// During end, if the observer needs outputs.
  Arguments outputs() const noexcept { return {fields_.arguments, fields_.output_count}; }

  /// Small, dense and never 0: fit to index a table. It stands for a place in the source, so all
  /// the names of a dynamic guard share one.
  std::uint32_t site_id() const noexcept { return fields_.site_id; }
  bool has_dynamic_name() const noexcept { return fields_.name != nullptr; }

  /// The OS's id of the thread that runs this callback. Under a ScopeStack, it stays with the
  /// stack.
  std::uint32_t thread_id() const noexcept { return fields_.thread_id; }
  /// Small and dense: fit to index a table. When a thread exits, a later one takes over its index,
  /// and sees all that it wrote.
  std::uint32_t thread_index() const noexcept { return fields_.thread_index; }

  /// Unique in the process if the observer needs ids, else 0.
  std::uint64_t id() const noexcept { return fields_.id; }
  /// The nearest enclosing scope that this observer started, if it needs ids; else 0.
  std::uint64_t parent_id() const noexcept { return fields_.parent_id; }
  /// How many calls this sample stands for.
  double weight() const noexcept { return fields_.weight; }

  /// For a synchronous scope: small, the same at start and end, and unique among the scopes open on
  /// this thread. Fit to index a table, even where guards end out of order.
  std::uint32_t slot() const noexcept { return fields_.slot; }
  /// For a synchronous scope: greater than the depth of each scope open around it. Scopes that only
  /// other observers see count too.
  std::uint32_t depth() const noexcept { return fields_.depth; }

  /// During end: a longjmp or an exception of another language, such as Python, ended the scope.
  /// For one of C++, compare std::uncaught_exceptions() at start and end.
  bool marked_exception() const noexcept { return fields_.marked_exception; }

  /// One test for an observer's fast path: a synchronous scope with a constant name, a weight of 1,
  /// and no inputs or outputs in this callback.
  bool is_plain() const noexcept { return fields_.plain; }

  /// As ObserverHandle::set_site_rate, for the observer whose callback this is. Takes no lock.
  RECFN_API void set_site_rate(std::uint32_t site_id, double rate) const;

 private:
  friend struct ::recfn_frame;
  Call() = default;
  const SiteInfo& site() const noexcept { return site_info(fields_.site_id); }

  detail::CallFields fields_;
};

RECFN_NAMESPACE_END

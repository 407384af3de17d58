// What the nanobind parts of the module share. They are private and thin: the classes in recfn/
// give them their Python form.
#pragma once

#include "python/interpreter.hpp"

#include <nanobind/nanobind.h>
#include <recfn/value.hpp>

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace python {

namespace nb = nanobind;

/// For functions that wait or take long, and touch no Python object.
using OthersRun = nb::call_guard<WithoutGil>;

void bind_comparisons(nb::module_& module);
void bind_data(nb::module_& module);
void bind_observers(nb::module_& module);
void bind_recorders(nb::module_& module);
void bind_timer(nb::module_& module);

/// Takes a new reference, or throws the exception that is set.
nb::object checked(PyObject* result);

nb::object to_str(std::string_view text);

/// A str, as UTF-8, or bytes. Throws TypeError, naming `what`.
std::string to_text(nb::handle object, const char* what);

/// These throw TypeError or ValueError, naming `what`. A count is from 0 to `most`.
double to_number(nb::handle object, const char* what);
std::size_t to_count(nb::handle object, const char* what, std::size_t most = PY_SSIZE_T_MAX);
std::chrono::nanoseconds to_duration(nb::handle seconds, const char* what);

/// Reads a dict of options. Each function throws TypeError or ValueError, naming the option.
class Options {
 public:
  explicit Options(const nb::dict& values) : values_(values) {}

  nb::object object(const char* name) const { return values_[name]; }
  bool has(const char* name) const { return !object(name).is_none(); }
  bool flag(const char* name) const { return static_cast<bool>(nb::bool_(object(name))); }
  double number(const char* name) const { return to_number(object(name), name); }
  std::size_t count(const char* name, std::size_t most = PY_SSIZE_T_MAX) const {
    return to_count(object(name), name, most);
  }
  std::chrono::nanoseconds duration(const char* name) const {
    return to_duration(object(name), name);
  }
  std::string text(const char* name) const { return to_text(object(name), name); }
  /// One str, or any number.
  std::vector<std::string> patterns(const char* name) const;
  nb::dict mapping(const char* name) const;
  /// Null for None.
  nb::object callable(const char* name) const;

 private:
  nb::dict values_;
};

/// A Python callable that the library may call, copy and destroy on any thread.
using Callback = std::shared_ptr<LooseReference>;
Callback to_callback(nb::object callable);

}  // namespace python
RECFN_NAMESPACE_END

// Shows a scope's Python arguments to the library as Values.
#pragma once

#include "python/interpreter.hpp"

#include <recfn/limits.hpp>
#include <recfn/value.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace python {

/// Whether `args` is a dict of nothing but strings, numbers and booleans, so keeps nothing alive.
bool holds_only_scalars(PyObject* args) noexcept;

class Inputs {
 public:
  /// Takes a mapping or a str. May run Python code. False with an exception set.
  bool read(PyObject* args);

  const Argument* data() const noexcept { return arguments_; }
  std::size_t size() const noexcept { return size_; }

 private:
  bool read_plain(PyObject* args);
  bool read_value(PyObject* object, Value& value);
  bool read_list(PyObject* sequence, Value& value);

  Argument arguments_[limits::inputs];
  std::size_t size_ = 0;
  // A callback may change the dict, so the strings that are viewed are held here.
  Reference keys_[limits::inputs];
  Reference values_[limits::inputs];
  std::vector<std::vector<std::int64_t>> lists_;
};

}  // namespace python
RECFN_NAMESPACE_END

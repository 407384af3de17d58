// The label that groups calls by their inputs.
#include "model/input_text.hpp"

#include "base/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace model {
namespace {

struct InputPrinter {
  std::string& out;

  void operator()(bool value) const { out += value ? "true" : "false"; }

  template <class Number>
  void operator()(Number value) const {
    base::append_number(out, value);
  }

  // Quoted, so that no string can pass for a number or for two inputs.
  void operator()(const std::string& value) const {
    out += '"';
    for (const char c : value) {
      if (c == '"' || c == '\\') out += '\\';
      out += c;
    }
    out += '"';
  }

  void operator()(const std::vector<std::int64_t>& values) const {
    out += '[';
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i != 0) out += ", ";
      base::append_number(out, values[i]);
    }
    out += ']';
  }
};

}  // namespace

void append_inputs(std::string& out, const std::vector<Trace::Argument>& inputs) {
  for (const Trace::Argument& input : inputs) {
    if (&input != inputs.data()) out += ", ";
    out += input.key;
    out += '=';
    std::visit(InputPrinter{out}, input.value);
  }
}

}  // namespace model
RECFN_NAMESPACE_END

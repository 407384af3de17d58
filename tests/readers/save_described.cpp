// Saves a Trace that described.py spells out on stdin, so that the tests hold the truth apart from
// the code under test.
//
//   save_described PATH...    a file whose name starts with "summary" gets the summary
#include <recfn/export.hpp>

#include <cstdlib>
#include <iostream>
#include <string>

namespace {

using recfn::Trace;

// Each `read` takes one value. A string or a list is its length and then its items.
template <class Integer>
std::enable_if_t<std::is_integral_v<Integer>> read(Integer& value) {
  std::cin >> value;
}

template <class Real>
std::enable_if_t<std::is_floating_point_v<Real>> read(Real& value) {
  std::string word;
  std::cin >> word;
  value = static_cast<Real>(std::strtod(word.c_str(), nullptr));
}

template <class Value>
Value next() {
  Value value{};
  read(value);
  return value;
}

void read(std::chrono::nanoseconds& time) { time = std::chrono::nanoseconds(next<std::int64_t>()); }

void read(std::string& text) {
  text.resize(next<std::size_t>());
  for (char& byte : text) byte = static_cast<char>(next<int>());
}

template <class Item, class ReadItem>
void read_list(std::vector<Item>& items, const ReadItem& read_item) {
  items.resize(next<std::size_t>());
  for (Item& item : items) read_item(item);
}

template <class... Fields>
void read_all(Fields&... fields) {
  (read(fields), ...);
}

void read_argument(Trace::Argument& argument) {
  read(argument.key);
  char type = 0;
  std::cin >> type;
  Trace::Value& value = argument.value;
  if (type == 'b') read(value.emplace<bool>());
  if (type == 'i') read(value.emplace<std::int64_t>());
  if (type == 'u') read(value.emplace<std::uint64_t>());
  if (type == 'd') read(value.emplace<double>());
  if (type == 's') read(value.emplace<std::string>());
  if (type == 'l') read_list(value.emplace<std::vector<std::int64_t>>(), read<std::int64_t>);
}

Trace read_trace() {
  Trace t;
  read_all(t.process_id, t.process_name, t.reason, t.origin, t.parents_hidden, t.lost.scopes);
  read(t.duration);
  read_list(t.sites, [](auto& s) { read_all(s.name, s.category, s.file, s.function, s.line); });
  read_list(t.arguments, [](auto& arguments) {
    read_list(arguments.inputs, read_argument);
    read_list(arguments.outputs, read_argument);
  });
  read_list(t.threads, [](auto& thread) {
    read_all(thread.id, thread.name);
    read_list(thread.scopes, [](auto& s) {
      read_all(s.begin, s.duration, s.site, s.parent, s.depth, s.arguments, s.weight, s.unfinished);
    });
  });
  read_list(t.async_scopes, [](auto& s) {
    read_all(s.begin, s.duration, s.site, s.begin_thread, s.end_thread, s.arguments);
  });
  read_list(t.flows,
            [](auto& f) { read_all(f.from_thread, f.from_scope, f.to_thread, f.to_scope); });
  read_list(t.instants, [](auto& i) { read_all(i.time, i.site, i.thread, i.arguments); });
  read_list(t.counters, [](auto& c) { read_all(c.time, c.site, c.thread, c.value); });
  return t;
}

}  // namespace

int main(int argc, char** argv) {
  std::cin.exceptions(std::ios::failbit);
  const Trace trace = read_trace();
  for (int i = 1; i < argc; ++i) {
    const std::filesystem::path path = argv[i];
    if (path.stem() == "summary") {
      recfn::save(recfn::summarize(trace, {true, true}), path);
    } else {
      recfn::save(trace, path);
    }
  }
}

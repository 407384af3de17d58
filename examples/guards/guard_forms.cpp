// Every form of guard, under an observer that prints what it is told.
#include <recfn/observer.hpp>

#include <iostream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

void print(const recfn::Arguments& arguments) {
  for (const recfn::Argument& argument : arguments) {
    std::cout << ' ' << argument.key << '=';
    if (argument.value.type() == recfn::ValueType::string) {
      std::cout << argument.value.as_string();
    } else if (argument.value.type() == recfn::ValueType::list) {
      for (const auto item : argument.value.as_list()) std::cout << '[' << item << ']';
    } else {
      std::cout << argument.value.as_double();
    }
  }
  std::cout << '\n';
}

void scopes(const std::string& table, const std::vector<int>& shape) {
  RECFN_FUNCTION();                               // named after the function
  RECFN_SCOPE("parse");                           // several may share a block
  RECFN_SCOPE("gemm", "shape", shape);            // inputs: key, value, key, value
  RECFN_SCOPE_IN("db", "query", "table", table);  // in a category
  RECFN_DYNAMIC_SCOPE("scan " + table);           // evaluated only if an observer may fire
}

void named_guards(const std::string& path) {
  recfn::RecordFunction read = RECFN_BEGIN("read", "path", path);
  const std::string text = "hello";
  read.output("bytes", text.size());
  if (read.wants_outputs()) read.output("copy", text + text);
  read.end();  // optional, and harmless twice

  recfn::AsyncRecordFunction fetch = RECFN_BEGIN_ASYNC("fetch");
  std::thread([scope = std::move(fetch)]() mutable { scope.end(); }).join();
}

void events(const std::string& key, const std::vector<int>& queue) {
  RECFN_INSTANT("cache miss", "key", key);
  RECFN_COUNTER("queue length", queue.size());
}

int main() {
  const auto start = [](const recfn::Call& call) {
    std::cout << "start " << call.category() << '/' << call.name();
    print(call.inputs());
  };
  const auto end = [](const recfn::Call& call) {
    std::cout << "end   " << call.name();
    print(call.outputs());
  };
  const recfn::ObserverHandle printer = recfn::add_global_observer(
      recfn::Observer(start, end).needs_inputs().needs_outputs().needs_instants().needs_counters());

  scopes("users", {2, 3});
  named_guards("notes.txt");
  events("user:7", {1, 2, 3});
}

// Each macro, with and without inputs. Every variable is used by a guard and by nothing else, so
// with RECFN_DISABLE none may draw a warning. main() gives 0 if no argument was evaluated.
#include <recfn/context.hpp>
#include <recfn/record_function.hpp>

#include <array>
#include <string>
#include <utility>

// Words that programs define, and that the macros use inside.
#define CONSTANT 1
#define DYNAMIC 2

namespace {

int evaluated = 0;

int costly() { return ++evaluated; }

void statements(int number, const std::string& name) {
  RECFN_FUNCTION();
  RECFN_FUNCTION_IN("category");
  RECFN_SCOPE("name");
  RECFN_SCOPE("name", "key", number);
  RECFN_SCOPE_IN("category", "name");
  RECFN_SCOPE_IN("category", "name", "key", costly());
  RECFN_DYNAMIC_SCOPE(name);
  RECFN_DYNAMIC_SCOPE(name + "!", "key", number);
  RECFN_DYNAMIC_SCOPE_IN("category", name.c_str());
  RECFN_DYNAMIC_SCOPE_IN("category", std::to_string(costly()), "key", number);
}

void points(int number, const std::string& name) {
  RECFN_INSTANT("name");
  RECFN_INSTANT("name", "key", number);
  RECFN_INSTANT_IN("category", "name");
  RECFN_INSTANT_IN("category", "name", "key", costly());
  RECFN_DYNAMIC_INSTANT(name);
  RECFN_DYNAMIC_INSTANT(name, "key", number);
  RECFN_DYNAMIC_INSTANT_IN("category", name);
  RECFN_DYNAMIC_INSTANT_IN("category", name, "key", number);
  if (evaluated == 0)
    RECFN_COUNTER("name", costly());
  else
    RECFN_COUNTER_IN("category", "name", 0.5);
}

recfn::RecordFunction no_scope() { return {}; }

void named(int number, const std::string& name) {
  recfn::RecordFunction guard = RECFN_BEGIN("name");
  if (guard.wants_outputs()) guard.output("key", costly());
  guard.end();
  no_scope().end();
  const recfn::RecordFunction unused = RECFN_BEGIN("name", "key", number);
  guard = RECFN_BEGIN_IN("category", "name");
  RECFN_BEGIN_IN("category", "name", "key", costly()).end();
  RECFN_DYNAMIC_BEGIN(name).end();
  RECFN_DYNAMIC_BEGIN(name, "key", number).end();
  RECFN_DYNAMIC_BEGIN_IN("category", name).end();
  RECFN_DYNAMIC_BEGIN_IN("category", name, "key", number).end();
}

void async(int number, const std::string& name) {
  recfn::AsyncRecordFunction guard = RECFN_BEGIN_ASYNC("name");
  guard = RECFN_BEGIN_ASYNC("name", "key", number);
  guard = RECFN_BEGIN_ASYNC_IN("category", "name");
  guard = RECFN_BEGIN_ASYNC_IN("category", "name", "key", costly());
  guard = RECFN_DYNAMIC_BEGIN_ASYNC(name);
  guard = RECFN_DYNAMIC_BEGIN_ASYNC(name, "key", number);
  guard = RECFN_DYNAMIC_BEGIN_ASYNC_IN("category", name);
  guard = RECFN_DYNAMIC_BEGIN_ASYNC_IN("category", name, "key", number);
  const recfn::ContextGuard use(recfn::Context::inside(guard));
  const recfn::EnabledGuard off(false);
  const recfn::AsyncRecordFunction unused = std::move(guard);
}

void kinds_of_input() {
  struct Packed {
    unsigned bits : 3;
  };
  const Packed packed{1};
  const auto [rows, text] = std::pair<long, const char*>(1, "text");
  const std::array<int, 2> shape{2, 3};
  static constexpr const char* constant_name = "name";
  RECFN_SCOPE(constant_name, "rows", rows, "text", text, "shape", shape, "bits", packed.bits);
  RECFN_SCOPE("name", "flag", true, "ratio", 0.5F, "comma", std::array<int, 2>{1, 2});
}

template <class T>
struct Member {
  explicit Member(T value) : guard(RECFN_BEGIN_ASYNC("member", "value", value)) {
    RECFN_FUNCTION();
  }
  recfn::AsyncRecordFunction guard;
};

}  // namespace

int main() {
  statements(1, "name");
  points(1, "name");
  named(1, "name");
  async(1, "name");
  kinds_of_input();
  const Member<int> member(1);
  recfn::with_context([](auto value) { RECFN_SCOPE("generic lambda", "value", value); })(1);
  return evaluated;
}

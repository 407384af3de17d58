// Disabled guards in C++11 and later. Every variable is used by a guard and by nothing else. main()
// gives 0 if no input was evaluated.
#include <recfn/record_function.hpp>

#include <string>
#include <utility>

constexpr bool with_linkage(bool flag = true) noexcept {
  RECFN_FUNCTION();
  return flag;
}
static_assert(with_linkage(), "");

namespace {

int evaluated = 0;

int costly() { return ++evaluated; }

constexpr int statements(int number, const char* name) {
  RECFN_FUNCTION();
  RECFN_FUNCTION_IN("category");
  RECFN_SCOPE("name");
  RECFN_SCOPE_IN("category", "name", "key", costly());
  RECFN_DYNAMIC_SCOPE(std::string(name) + "!");
  RECFN_DYNAMIC_SCOPE_IN("category", name, "key", number);
  RECFN_INSTANT("name", "key", number);
  RECFN_INSTANT_IN("category", "name");
  RECFN_DYNAMIC_INSTANT(name);
  RECFN_DYNAMIC_INSTANT_IN("category", name);
  RECFN_COUNTER("name", costly());
  RECFN_COUNTER_IN("category", "name", number);
  return 7;
}
static_assert(statements(1, "name") == 7, "");

template <class T>
class Request {
 public:
  constexpr explicit Request(T size) : size_(size) { RECFN_SCOPE("name", "size", size_); }
  constexpr T size() const {
    RECFN_FUNCTION();
    RECFN_SCOPE("name", "size", size_);
    return size_;
  }

 private:
  T size_;
};
static_assert(Request<int>(3).size() == 3, "");

class Holder {
  recfn::AsyncRecordFunction never_read_ = RECFN_BEGIN_ASYNC("name");
};

#if __cplusplus >= 201402L
constexpr
#endif
    int
    objects(int number, const char* name) {
  const recfn::RecordFunction unused = RECFN_BEGIN("name", "key", number);
  recfn::RecordFunction guard = RECFN_BEGIN_IN("category", __func__);
  if (guard.wants_outputs()) guard.output("key", costly());
  guard = RECFN_DYNAMIC_BEGIN(name);
  RECFN_DYNAMIC_BEGIN_IN("category", name, "key", costly()).end();
  recfn::AsyncRecordFunction async = RECFN_BEGIN_ASYNC_IN("category", "name");
  async = RECFN_DYNAMIC_BEGIN_ASYNC(name);
  async = RECFN_DYNAMIC_BEGIN_ASYNC_IN("category", name);
  const recfn::AsyncRecordFunction moved = std::move(async);
  return 7;
}
#if __cplusplus >= 201402L
static_assert(objects(1, "name") == 7, "");
#endif

}  // namespace

int main(int count, char**) {
  const recfn::EnabledGuard off(false);
  const Holder holder{};
  static_cast<void>(holder);
  if (count > 1)
    RECFN_INSTANT("name");
  else
    [count] { RECFN_SCOPE("name", "key", count); }();
#if __cplusplus >= 201402L
  RECFN_SCOPE("name", "key", [] { return costly(); }());
#endif
  return statements(count, "name") - objects(count, "name") + evaluated;
}

// Guarded functions, none of which may get a stack canary, and one with an array, which must.
#include <recfn/record_function.hpp>

#include <string_view>

extern "C" {

int work(int);
void fill(char*);

int guarded_bare(int x) {
  RECFN_FUNCTION();
  return work(x);
}

int guarded_with_inputs(int x, double y, std::string_view text) {
  RECFN_SCOPE("name", "x", x, "y", y, "text", text);
  return work(x);
}

int guarded_dynamic(int x, const char* name) {
  RECFN_DYNAMIC_SCOPE(name, "x", x);
  return work(x);
}

int guarded_with_outputs(int x) {
  recfn::RecordFunction guard = RECFN_BEGIN("name");
  const int result = work(x);
  guard.output("result", result);
  return result;
}

int guarded_async(int x) {
  const recfn::AsyncRecordFunction guard = RECFN_BEGIN_ASYNC("name", "x", x);
  return work(x);
}

void guarded_points(int x) {
  RECFN_INSTANT("name", "x", x);
  RECFN_COUNTER("name", x);
}

void control() {
  char buffer[16];
  fill(buffer);
}
}

// Compiles as it stands, and must not with MISUSE defined as any number that appears here.
#include <recfn/context.hpp>
#include <recfn/record_function.hpp>

void misuse([[maybe_unused]] const char* text) {
#if MISUSE == 1
  RECFN_SCOPE(text);
#elif MISUSE == 2
  RECFN_SCOPE_IN(text, "name");
#elif MISUSE == 3
  RECFN_BEGIN(text).end();
#elif MISUSE == 4
  char buffer[] = "name";
  RECFN_INSTANT(buffer);
#elif MISUSE == 5
  RECFN_BEGIN("ends at once");
#elif MISUSE == 6
  recfn::ContextGuard{recfn::Context()};
#else
  RECFN_DYNAMIC_SCOPE(text);
#endif
}

/* Each form for C, as C89 has to write it. Every variable is used by a guard and by nothing else.
 * main() gives 0 if no input was evaluated. */
#include <recfn/recfn.h>

static int evaluated = 0;

static int costly(void) { return ++evaluated; }

static recfn_value describe(const char* text) { return recfn_string(text); }

static void finish(recfn_frame* scope) { RECFN_C_END(scope); }

static void every_form(const char* name, int number, double share) {
  recfn_site* site = recfn_make_site(name, "category", __FILE__, __LINE__);
  RECFN_C_BEGIN(outer, "name");
  RECFN_C_BEGIN_IN(inner, "category", "name");
  RECFN_C_BEGIN_WITH(with, "category", "name", describe("key"), recfn_int(number + costly()));
  RECFN_C_BEGIN_ASYNC(async, "category", "name");
  RECFN_C_BEGIN_AT(made, site);
  int declared_later = 0;

  RECFN_C_OUTPUT(with, "key", recfn_double(share * costly()));
  if (declared_later)
    RECFN_C_INSTANT("category", "name");
  else
    RECFN_C_COUNTER("category", "name", costly());
  recfn_destroy_site(site);
  RECFN_C_END(made);
  finish(async);
  RECFN_C_END(with);
  RECFN_C_END(inner);
  RECFN_C_END(outer);
}

int main(void) {
  every_form("made", 1, 0.5);
  return evaluated;
}

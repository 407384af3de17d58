/* Every form of guard for C. With RECFN_DISABLE it needs no library, and draws no warning. */
#include <recfn/recfn.h>

int c_evaluations = 0;

static int costly(void) { return ++c_evaluations; }

void c_every_form(void) {
  char name[] = "made";
  recfn_site* site = recfn_make_site(name, NULL, "script.lua", 12);
  RECFN_C_BEGIN(outer, "parse");
  name[0] = '?';
  {
    RECFN_C_BEGIN_IN(inner, "db", "query");
    RECFN_C_END(inner);
    RECFN_C_END(inner);
  }
  {
    RECFN_C_BEGIN_WITH(read, "io", "read", recfn_string("path"), recfn_string("a.txt"),
                       recfn_string("try"), recfn_int(costly()));
    RECFN_C_OUTPUT(read, "share", recfn_double(0.5 * costly()));
    RECFN_C_END(read);
  }
  {
    RECFN_C_BEGIN_ASYNC(fetch, "io", "fetch");
    RECFN_C_BEGIN_AT(made, site);
    recfn_destroy_site(site);
    RECFN_C_END(fetch);
    RECFN_C_END(made);
  }
  RECFN_C_INSTANT("cache", "miss");
  RECFN_C_COUNTER("queue", "length", costly());
  RECFN_C_END(outer);
}

/* Guards in a C program. Run it with RECFN=summary. */
#include <recfn/recfn.h>

#include <ctype.h>
#include <stdio.h>

static int count_words(const char* text) {
  RECFN_C_BEGIN(scope, "count_words");
  int words = 0;
  for (const char* at = text; *at != '\0'; ++at) {
    words += !isspace((unsigned char)*at) && (at == text || isspace((unsigned char)at[-1]));
  }
  RECFN_C_END(scope);
  return words;
}

int main(int argc, char** argv) {
  const char* stage = argc > 1 ? argv[1] : "import";
  recfn_site* site = recfn_make_site(stage, "stages", __FILE__, __LINE__);
  int words = 0;
  for (int i = 0; i < 100; ++i) {
    RECFN_C_BEGIN_AT(scope, site);
    words += count_words("guards that stay in hot code");
    RECFN_C_END(scope);
  }
  recfn_destroy_site(site);
  printf("%d words\n", words);
  return 0;
}

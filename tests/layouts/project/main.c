// Prints where its parts are, as lines of a name and an address.
#include <stdint.h>
#include <stdio.h>

#define PRINT(name) printf(#name " %ju\n", (uintmax_t)(uintptr_t)(&(name)))

int in_archived(int number);
int in_objects(int number);
int in_shared(int number);

int variable = 1;

int first(int number) { return 3 * number; }
#ifdef WITH_MORE_CODE
int inserted(int number) { return printf("%d %d %d", number, number / 3, number / 7); }
#endif
int second(int number) { return 5 * number; }

int main(void) {
  PRINT(first);
  PRINT(second);
  PRINT(variable);
#ifdef WITH_LIBRARIES
  PRINT(in_archived);
  PRINT(in_objects);
  return in_shared(-1);
#else
  return 0;
#endif
}

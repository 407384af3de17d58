// Uses nothing of recfn but guards.
#include <recfn/record_function.hpp>

int main() {
  for (int step = 0; step < 3; ++step) {
    RECFN_SCOPE("guarded_step");
  }
}

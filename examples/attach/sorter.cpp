// Has guards, starts no observer, and works until it is stopped: something to attach to.
#include <recfn/record_function.hpp>

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>
#include <vector>

namespace {

std::vector<unsigned> read_batch(std::mt19937& random) {
  RECFN_FUNCTION();
  std::vector<unsigned> numbers(random() % 50 == 0 ? 50'000 : 2000);
  for (unsigned& number : numbers) number = random() % 10'000;
  return numbers;
}

void remove_duplicates(std::vector<unsigned>& numbers) {
  RECFN_FUNCTION();
  {
    RECFN_SCOPE("sort");
    std::sort(numbers.begin(), numbers.end());
  }
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

}  // namespace

int main() {
  for (std::mt19937 random(1);; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    RECFN_SCOPE("batch");
    std::vector<unsigned> numbers = read_batch(random);
    remove_duplicates(numbers);
  }
}

// Has guards and nothing else of recfn. Run it with RECFN=summary, or RECFN=out=run.html.
#include <recfn/record_function.hpp>

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

std::vector<std::string> make_words(int count) {
  RECFN_FUNCTION();
  std::vector<std::string> words(count);
  for (int i = 0; i < count; ++i) words[i] = std::to_string(i * 7919 % 1000);
  return words;
}

void sort_words(std::vector<std::string>& words) {
  RECFN_SCOPE("sort", "words", words.size());
  std::sort(words.begin(), words.end());
}

int main() {
  std::string last;
  for (int count = 100; count <= 10'000; count += 100) {
    std::vector<std::string> words = make_words(count);
    sort_words(words);
    last = words.back();
  }
  std::cout << "The last word is " << last << '\n';
}

// The program of docs/tutorial.md: counts the words of some made-up documents.
//
//   word_count [DOCUMENTS]
#include <recfn/record_function.hpp>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <random>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

using Words = std::vector<std::string>;

std::string read_document(unsigned number) {
  RECFN_FUNCTION();
  std::minstd_rand random(number + 1);
  std::string text;
  for (int i = 0; i < 5000; ++i) text += "word" + std::to_string(random() % 1000) + ' ';
  return text;
}

Words split(const std::string& text) {
  RECFN_FUNCTION();
  Words words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

#ifndef USE_HASH_MAP
std::size_t count_distinct(const Words& words) {
  RECFN_FUNCTION();
  Words seen;
  for (const std::string& word : words) {
    if (std::find(seen.begin(), seen.end(), word) == seen.end()) seen.push_back(word);
  }
  return seen.size();
}
#else
std::size_t count_distinct(const Words& words) {
  RECFN_FUNCTION();
  std::unordered_map<std::string, int> counts;
  for (const std::string& word : words) ++counts[word];
  return counts.size();
}
#endif

std::size_t process(unsigned number) {
  RECFN_SCOPE("document", "number", number);
  return count_distinct(split(read_document(number)));
}

}  // namespace

int main(int argc, char** argv) {
  const unsigned long documents = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 100;
  std::size_t total = 0;
  for (unsigned number = 0; number < documents; ++number) total += process(number);
  std::cout << total << " distinct words, summed over " << documents << " documents\n";
}

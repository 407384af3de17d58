// Profiles a small search engine, which indexes made-up documents on three threads and then answers
// queries. Usage: profile_demo FOLDER
#include <recfn/context.hpp>
#include <recfn/export.hpp>
#include <recfn/profiler.hpp>
#include <recfn/thread.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <future>
#include <iostream>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace {

using Index = std::map<std::string, std::vector<int>>;

// As in real text, a few words are very common.
std::string draw_word(std::mt19937& random) {
  const double rank = std::exp(std::uniform_real_distribution<>(0, 8)(random));
  return "w" + std::to_string(static_cast<int>(rank));
}

std::string load_document(int id) {
  recfn::RecordFunction load = RECFN_BEGIN_IN("io", "load", "document", id);
  std::mt19937 random(static_cast<unsigned>(id));
  std::string text;
  for (int words = id % 37 == 0 ? 3000 : 100 + id % 200; words > 0; --words) {
    text += draw_word(random) + ' ';
  }
  load.output("bytes", text.size());
  return text;
}

std::vector<std::string> tokenize(const std::string& text) {
  RECFN_SCOPE("tokenize");
  std::istringstream in(text);
  std::vector<std::string> words;
  for (std::string word; in >> word;) words.push_back(word);
  return words;
}

void add_document(Index& index, int id) {
  RECFN_SCOPE("add document");
  std::vector<std::string> words = tokenize(load_document(id));
  {
    RECFN_SCOPE("sort words");
    std::sort(words.begin(), words.end());
    words.erase(std::unique(words.begin(), words.end()), words.end());
  }
  RECFN_SCOPE("insert");
  for (const std::string& word : words) index[word].push_back(id);
}

Index build_index(int shards, int documents_each) {
  RECFN_SCOPE("build index");
  const auto index_shard = [=](int shard) {
    recfn::set_thread_name("indexer " + std::to_string(shard));
    RECFN_SCOPE("index shard", "shard", shard);
    Index part;
    for (int i = 0; i < documents_each; ++i) add_document(part, shard * documents_each + i);
    return part;
  };
  std::vector<std::future<Index>> parts(static_cast<std::size_t>(shards));
  int next_shard = 0;
  for (auto& part : parts) {
    part = std::async(std::launch::async, recfn::with_context(index_shard), next_shard++);
  }

  Index index;
  for (std::future<Index>& future : parts) {
    recfn::RecordFunction wait = RECFN_BEGIN("wait for shard");
    const Index part = future.get();
    wait.end();
    RECFN_SCOPE("merge");
    for (const auto& [word, ids] : part)
      index[word].insert(index[word].end(), ids.begin(), ids.end());
    RECFN_COUNTER("words", index.size());
  }
  return index;
}

const std::vector<int>& look_up(const Index& index, const std::string& word) {
  RECFN_SCOPE("look up", "word", word);
  static const std::vector<int> none;
  const auto found = index.find(word);
  if (found != index.end()) return found->second;
  RECFN_INSTANT("unknown word");
  return none;
}

std::size_t answer_queries(const Index& index, int queries) {
  RECFN_SCOPE("answer queries");
  std::mt19937 random(1);
  std::vector<int> hits;
  for (; queries > 0; --queries) {
    RECFN_SCOPE("query");
    const std::vector<int>& first = look_up(index, draw_word(random));
    const std::vector<int>& second = look_up(index, draw_word(random));
    RECFN_SCOPE("intersect");
    std::set_intersection(first.begin(), first.end(), second.begin(), second.end(),
                          std::back_inserter(hits));
  }
  return hits.size();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: profile_demo FOLDER\n";
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  std::filesystem::create_directories(folder);

  recfn::ProfilerOptions options;
  options.record_inputs = true;
  options.record_outputs = true;
  recfn::Profiler profiler(options);
  const std::size_t hits = answer_queries(build_index(3, 200), 3000);
  const recfn::Trace trace = profiler.stop();

  recfn::save(trace, folder / "trace.json");
  recfn::save(trace, folder / "report.html");
  const std::string table = recfn::to_table(recfn::summarize(trace));

  for (const recfn::Trace::Thread& thread : trace.threads) {
    for (const recfn::Trace::Scope& scope : thread.scopes) {
      if (scope.depth != 0) continue;
      std::cout << thread.name << ": " << trace.sites[scope.site].name << " took "
                << scope.duration.count() / 1000 << " us\n";
    }
  }
  std::cout << "The queries had " << hits << " hits.\n\n"
            << table << "\nTrace, for ui.perfetto.dev: " << (folder / "trace.json").string()
            << "\nReport, for any browser:    " << (folder / "report.html").string() << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}

// Gathers statistics on a few scopes, prints them, and reads one row.
#include <recfn/export.hpp>
#include <recfn/statistics.hpp>

#include <iostream>
#include <string>

namespace {

long parse(const std::string& text) {
  RECFN_FUNCTION();
  return std::stol(text);
}

void load() {
  RECFN_FUNCTION();
  for (int line = 0; line < 1000; ++line) parse(std::to_string(line));
}

}  // namespace

int main() {
  recfn::Statistics statistics;
  load();

  const recfn::Summary summary = statistics.snapshot();
  std::cout << recfn::to_table(summary);
  if (const recfn::ScopeStats* row = summary.find("parse")) {
    std::cout << "parse ran " << row->calls << " times; p99 " << row->quantile(0.99).count()
              << " ns\n";
  }
}

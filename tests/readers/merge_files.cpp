// merge_files OUT IN...: saves the merged traces of the files IN as OUT.
#include <recfn/export.hpp>
#include <recfn/load.hpp>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  std::vector<recfn::Trace> traces;
  for (int i = 2; i < argc; ++i) traces.push_back(recfn::load_trace(argv[i]));
  recfn::save(recfn::merge(std::move(traces)), argv[1]);
}

// Saves a compressed trace, which takes zlib.
#include <recfn/export.hpp>
#include <recfn/profiler.hpp>

#include <cstdio>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  recfn::Profiler profiler;
  { RECFN_SCOPE("observed"); }
  const recfn::Trace trace = profiler.stop();
  recfn::save(trace, argv[1]);
  std::printf("%zu scope\n", trace.size());
}

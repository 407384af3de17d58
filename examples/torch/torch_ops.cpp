// PyTorch's operators inside the scopes of a libtorch program.
#include <ATen/ops/mm.h>
#include <ATen/ops/ones.h>

#include <recfn/export.hpp>
#include <recfn/integrations/aten.hpp>
#include <recfn/profiler.hpp>

#include <cstdio>

int main() {
  recfn::connect_torch_ops();

  recfn::ProfilerOptions options;
  options.torch_ops = true;
  options.record_inputs = true;
  recfn::Profiler profiler(options);
  for (int i = 0; i < 10; ++i) {
    RECFN_SCOPE("predict");
    at::mm(at::ones({8, 16}), at::ones({16, 4}));
  }

  recfn::SummaryOptions by_shape;
  by_shape.group_by_inputs = true;
  std::fputs(recfn::to_table(recfn::summarize(profiler.stop(), by_shape)).c_str(), stdout);
}

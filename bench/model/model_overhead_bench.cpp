// What does a sampled observer cost a real network? Times forward passes with a guard around each
// operator, with one empty observer and with none: first one after the other, then in pairs. The
// cost is usually too small for a pass to show, so it is also worked out from a guard timed alone,
// and an observer of known cost serves as a control.
#include <omp.h>

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include <recfn/observer.hpp>
#include <recfn/timer.hpp>

#include "model/models.hpp"
#include "support/flags.hpp"

namespace {

using recfn::Seconds;

struct Settings {
  std::vector<std::string> models{"resnet50", "lstm"};
  std::vector<int> threads{1, 2};
  int batch = 1;
  int image_size = 224;
  int lstm_steps = 100;
  int lstm_batch = 64;
  int lstm_width = 512;
  double sampling = 1e-4;
  double min_run_time = 2.5;
  double paired_time = 12;
  double control = 0.25;
};

struct Overhead {
  recfn::PairedResult sampled;
  recfn::PairedResult control;
  std::size_t guards;
};

struct Results {
  std::vector<recfn::Measurement> measurements;
  std::vector<Overhead> overheads;
};

int set_openmp_threads(int threads) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(threads);
  return before;
}

model::Network build(const std::string& name, int threads, const Settings& settings) {
  const int threads_before = set_openmp_threads(threads);
  model::Network network;
  std::uint32_t seed = 0;
  const auto random_input = [&](const model::Shape& shape) {
    std::int64_t count = 1;
    for (const std::int64_t extent : shape) count *= extent;
    return network.input(shape, model::random_values(count, 1, ++seed));
  };
  if (name == "resnet50") {
    model::add_resnet50(
        network, random_input({settings.batch, 3, settings.image_size, settings.image_size}));
  } else {
    std::vector<model::Tensor> steps(settings.lstm_steps);
    for (model::Tensor& step : steps)
      step = random_input({settings.lstm_batch, settings.lstm_width});
    model::add_lstm(network, steps, model::LstmWeights(settings.lstm_width));
  }
  set_openmp_threads(threads_before);
  return network;
}

recfn::Timer with_observer(recfn::Timer timer, const recfn::Observer& observer) {
  const auto handle = std::make_shared<recfn::ObserverHandle>();
  timer.on_enter([=] { *handle = recfn::add_global_observer(observer); });
  timer.on_leave([=] { handle->remove(); });
  return timer;
}

recfn::Observer sampled_observer(const Settings& settings) {
  const auto nothing = [](const recfn::Call&) {};
  return recfn::Observer(nothing, nothing).sampling(settings.sampling);
}

recfn::Observer spinning_observer(Seconds time) {
  const auto spin = [time](const recfn::Call&) {
    const auto until = std::chrono::steady_clock::now() + time;
    while (std::chrono::steady_clock::now() < until) {
    }
  };
  return recfn::Observer(spin, nullptr);
}

// An upper bound while caches are warm: it includes the loop, and the guard's cost when idle.
Seconds time_of_one_guard(const Settings& settings) {
  const std::string name = "convolution";
  const recfn::Timer guard([&] { RECFN_DYNAMIC_SCOPE(name); });
  return with_observer(guard, sampled_observer(settings)).blocked_autorange().mean();
}

void print(const Overhead& overhead, Seconds guard, const Settings& settings) {
  const recfn::Measurement& pass = overhead.sampled.baseline;
  const double implied = overhead.guards * guard / pass.median();
  std::cout << "  " << pass.task().description << ", " << pass.task().threads << " threads, "
            << overhead.sampled.rounds << " rounds: " << overhead.sampled << '\n'
            << std::setprecision(2) << "    Implied by " << overhead.guards << " guards of "
            << guard.count() * 1e9 << " ns: " << 100 * implied << "%\n    Control, built to add "
            << std::setprecision(3) << 100 * settings.control << "%: " << overhead.control << '\n';
}

void measure(const std::string& name, int threads, const Settings& settings, Results& results) {
  model::Network network = build(name, threads, settings);

  recfn::Timer without([&] { network.forward(); });
  without.label("Record function overhead").description(name).warmup();
  without.threads(threads).threads_hook(set_openmp_threads);

  recfn::Timer with = with_observer(without, sampled_observer(settings));
  with.sub_label("with_rec_fn");
  without.sub_label("without_rec_fn");
  std::cout << "Benchmarking " << name << ", " << network.operator_count() << " guards a pass, "
            << threads << (threads == 1 ? " thread\n\n" : " threads\n\n") << std::flush;
  for (const recfn::Timer* timer : {&with, &without}) {
    results.measurements.push_back(timer->blocked_autorange({Seconds{settings.min_run_time}}));
    std::cout << results.measurements.back() << "\n\n" << std::flush;
  }

  const Seconds pass = results.measurements.back().median();
  const std::size_t guards = network.operator_count();
  recfn::Timer costly = with_observer(without, spinning_observer(settings.control * pass / guards));
  costly.sub_label("with_costly_observer");

  recfn::PairedOptions options;
  // An interval takes 32 passes, however slow they are.
  options.max_run_time = std::max(Seconds{settings.paired_time}, 40 * pass);
  results.overheads.push_back(
      {compare_paired(without, with, options), compare_paired(without, costly, options), guards});
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  std::string save_path;
  bench::Flags("Times ResNet-50 and an LSTM with one sampled, empty observer and with none.")
      .add("models", settings.models, "The networks to run", {"resnet50", "lstm"})
      .add("threads", settings.threads, "OpenMP thread counts, such as 1,2,4,8,16,32")
      .add("batch", settings.batch, "Images in a ResNet-50 batch")
      .add("image-size", settings.image_size, "Their height and width")
      .add("lstm-steps", settings.lstm_steps, "The length of the LSTM's sequences")
      .add("lstm-batch", settings.lstm_batch, "Sequences in a batch")
      .add("lstm-width", settings.lstm_width, "The size of its inputs and state")
      .add("sampling", settings.sampling, "The observer's rate, 1 at most")
      .add("min-run-time", settings.min_run_time, "Seconds for each report")
      .add("paired-time", settings.paired_time,
           "The most seconds for each paired comparison, unless 40 passes take longer", 0.001)
      .add("control", settings.control, "The share of a pass that the control observer adds")
      .add("save", save_path, "A .json, .csv, .md, .svg or .txt file for the table")
      .parse(argc, argv);
  if (settings.sampling > 1) {
    std::cerr << "model_overhead_bench: --sampling takes a number of at most 1\n";
    return 2;
  }

  Results results;
  for (const std::string& name : settings.models) {
    for (const int threads : settings.threads) measure(name, threads, settings, results);
  }
  recfn::Compare table(results.measurements);
  std::cout << table.trim_significant_figures().highlight_warnings() << "\nPaired overhead\n";
  const Seconds guard = time_of_one_guard(settings);
  for (const Overhead& overhead : results.overheads) print(overhead, guard, settings);
  try {
    if (!save_path.empty()) save(table, save_path);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

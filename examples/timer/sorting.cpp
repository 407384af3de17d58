// Times two sorts on fresh inputs, prints a table, and saves the results into a folder.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include <recfn/timer.hpp>

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  std::mt19937 random(1);
  recfn::MeasureOptions options;
  options.max_run_time = 200ms;

  std::vector<recfn::Measurement> results;
  for (const int size : {100, 1000, 10'000}) {
    const auto shuffled = [&] {
      std::vector<std::mt19937::result_type> values(size);
      for (auto& value : values) value = random();
      return values;
    };
    recfn::Timer quick = recfn::Timer::with_input(
        shuffled, [](auto& values) { std::sort(values.begin(), values.end()); });
    recfn::Timer stable = recfn::Timer::with_input(
        shuffled, [](auto& values) { std::stable_sort(values.begin(), values.end()); });

    for (recfn::Timer timer : {quick.description("sort"), stable.description("stable_sort")}) {
      timer.label("Sorting").sub_label(std::to_string(size) + " numbers").items(size);
      results.push_back(timer.measure(options));
    }
  }
  std::cout << recfn::Compare(results).trim_significant_figures().highlight_warnings();

  recfn::save(results, folder / "sorting.svg");
  recfn::save(results, folder / "sorting.json");
  std::vector<recfn::Measurement> earlier = recfn::load_measurements(folder / "sorting.json");
  std::cout << "\nRead back " << earlier.size() << " measurements.\n";
}

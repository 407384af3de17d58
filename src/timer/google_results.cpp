#include "timer/google_results.hpp"

#include <cmath>
#include <filesystem>
#include <utility>

#include "base/path_text.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

// How many arrays and objects are around a value.
enum GoogleDepth : std::size_t { top_level_field = 1, element = 2, field_of_run = 3 };

// A counter may have any name, but is always a number, so it never passes for one of these.
bool is_true(const JsonFields& run, const char* key) {
  return run.has(key) && run.require(key) == true;
}

std::string text_or_empty(const JsonFields& run, const char* key) {
  return run.has(key) && run.require(key).is_string() ? run.at(key).text() : "";
}

double number_or_zero(const JsonFields& run, const char* key) {
  return run.has(key) && run.require(key).is_number() ? run.at(key).number() : 0;
}

double units_in_a_second(const JsonNode& unit) {
  constexpr std::pair<std::string_view, double> units[] = {
      {"ns", 1e9}, {"us", 1e6}, {"ms", 1e3}, {"s", 1}};
  for (const auto& [name, count] : units) {
    if (unit.text() == name) return count;
  }
  unit.expected("ns, us, ms or s");
}

Seconds time_of(const JsonFields& run, const char* key) {
  const JsonNode time = run.at(key);
  const double seconds = time.number() / units_in_a_second(run.at("time_unit"));
  if (seconds < 0 || seconds > 1e12) time.expected("within 0 to 1e12 s");
  return Seconds{seconds};
}

// What one iteration processes. The rate is by CPU time, unless the name says otherwise.
double amount_of(const JsonFields& run, const std::string& name, const char* rate) {
  const double per_second = number_or_zero(run, rate);
  if (per_second <= 0) return 0;
  const std::string start = name.substr(0, name.rfind("/threads:"));
  const std::string last_part = start.substr(start.rfind('/') + 1);
  const bool by_real_time = last_part == "real_time" || last_part == "manual_time";
  const double amount = per_second * time_of(run, by_real_time ? "real_time" : "cpu_time").count();
  if (!std::isfinite(amount)) return 0;
  return std::abs(amount - std::round(amount)) < 1e-9 * amount ? std::round(amount) : amount;
}

}  // namespace

bool GoogleResults::take(std::size_t depth, const std::string& key, Json value) {
  if (depth == top_level_field) {
    in_benchmarks_ = key == "benchmarks";
    was_found_ = was_found_ || in_benchmarks_;
  }
  if (damage_) return false;
  if (!in_benchmarks_) {
    const bool is_date = depth == element && key == "date" && value.is_string() && date_.empty();
    if (is_date) date_ = value.get<std::string>();
    return is_date;
  }
  // The counters come last, so of two fields with one name the first is the library's.
  if (depth == field_of_run) return run_.lacks(key) && run_.set(key, std::move(value));
  try {
    if (depth == top_level_field) JsonNode(value, key).require_array();
    if (depth == element) {
      const std::string path = "benchmarks[" + std::to_string(runs_++) + ']';
      JsonNode(value, path).require_object();
      run_.restart(path + '.');
    }
  } catch (const Damage& damage) {
    damage_ = damage.what();
  }
  return false;
}

void GoogleResults::close(std::size_t depth) {
  if (damage_ || !in_benchmarks_ || depth != field_of_run) return;
  try {
    add_run();
  } catch (const Damage& damage) {
    damage_ = damage.what();
  }
}

void GoogleResults::add_run() {
  const std::string name = run_.at(run_.has("run_name") ? "run_name" : "name").text();
  if (is_true(run_, "error_occurred") || is_true(run_, "skipped")) {
    if (first_failure_.empty()) {
      first_failure_ = "'" + name + "' says: " + text_or_empty(run_, "error_message") +
                       text_or_empty(run_, "skip_message");
    }
    return;
  }
  const std::string type = run_.has("run_type") ? run_.at("run_type").text() : "iteration";
  const bool is_aggregate = type == "aggregate";
  if (!is_aggregate && type != "iteration") run_.at("run_type").expected("iteration or aggregate");
  const std::string statistic = is_aggregate ? run_.at("aggregate_name").text() : "";
  if (is_aggregate && statistic != "median" && statistic != "mean") return;

  const Seconds time = time_of(run_, "real_time");
  Benchmark& benchmark = benchmark_of(name);
  if (!is_aggregate) {
    const auto iterations = run_.at("iterations").count<std::int64_t>();
    const bool fits = (benchmark.repetitions.empty() || benchmark.iterations == iterations) &&
                      time.count() * static_cast<double>(iterations) <= 1e12;
    benchmark.iterations = fits ? iterations : 1;
    benchmark.repetitions.push_back(time);
  } else if (statistic == "median" || !benchmark.aggregate) {
    benchmark.aggregate = time;
  }
}

GoogleResults::Benchmark& GoogleResults::benchmark_of(const std::string& name) {
  auto& families = indices_[name];
  const auto [found, is_new] =
      families.emplace(number_or_zero(run_, "family_index"), benchmarks_.size());
  if (!is_new) return benchmarks_[found->second];

  check_room(benchmarks_.size());
  TaskSpec task;
  task.label = name.substr(0, name.find('/'));
  task.sub_label = families.size() == 1 ? name : name + " #" + std::to_string(families.size());
  if (run_.has("threads")) task.threads = run_.at("threads").count<int>();
  task.items = amount_of(run_, name, "items_per_second");
  task.bytes = amount_of(run_, name, "bytes_per_second");
  return benchmarks_.emplace_back(Benchmark{std::move(task)});
}

std::vector<Measurement> GoogleResults::measurements() const {
  if (damage_) throw Damage(*damage_);
  if (benchmarks_.empty() && !first_failure_.empty()) {
    throw Damage("every benchmark failed or was skipped; " + first_failure_.substr(0, 300));
  }
  // Results of two files must not be pooled, so their tasks have to differ.
  const std::filesystem::path path = base::path_from(path_);
  std::vector<Measurement> measurements;
  measurements.reserve(benchmarks_.size());
  for (const Benchmark& benchmark : benchmarks_) {
    TaskSpec task = benchmark.task;
    task.description = path.empty() ? date_ : base::text_of(path.stem());
    task.env = base::text_of(path.parent_path());
    std::vector<Seconds> blocks = benchmark.repetitions;
    if (blocks.empty() && benchmark.aggregate) blocks.push_back(*benchmark.aggregate);
    for (Seconds& block : blocks) block *= static_cast<double>(benchmark.iterations);
    measurements.emplace_back(benchmark.iterations, std::move(blocks), std::move(task));
  }
  return measurements;
}

}  // namespace timing
RECFN_NAMESPACE_END

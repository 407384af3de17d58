// The built-in observers and the metrics writer.
#include <recfn/errors.hpp>
#include <recfn/flight_recorder.hpp>
#include <recfn/metrics_writer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/statistics.hpp>

#include <climits>
#include <stdexcept>

#include "python/bind_data.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

// A destructor may wait for a thread that is waiting for the GIL, so it runs without. Each call
// holds a share, so that another Python thread may stop the object meanwhile.
template <class T>
class Running {
 public:
  template <class... Parameters>
  explicit Running(const Parameters&... parameters) {
    const WithoutGil others_run;
    object_ = std::make_shared<T>(parameters...);
  }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { destroy(); }

  template <class Action>
  auto use(Action action) const {
    std::shared_ptr<T> share = object_;
    if (share == nullptr) throw std::runtime_error("recfn: the recorder has been stopped");
    const WithoutGil others_run;
    const std::shared_ptr<T> dropped_without_gil = std::move(share);
    return action(*dropped_without_gil);
  }

  explicit operator bool() const noexcept { return object_ != nullptr; }

  /// `last_use` runs once no other can begin.
  void destroy(void (*last_use)(T&) = nullptr) {
    std::shared_ptr<T> share = std::move(object_);
    if (share == nullptr) return;
    const WithoutGil others_run;
    if (last_use != nullptr) last_use(*share);
    share.reset();
  }

 private:
  std::shared_ptr<T> object_;
};

template <class T, auto Method>
auto forward_to(const Running<T>& self) {
  return self.use([](T& object) { return (object.*Method)(); });
}

template <class Result>
Result read_shared_options(const Options& options) {
  Result result;
  result.categories = options.patterns("categories");
  result.names = options.patterns("names");
  result.exclude = options.patterns("exclude");
  result.exclude_categories = options.patterns("exclude_categories");
  if (options.has("overhead_budget")) result.overhead_budget = options.number("overhead_budget");
  result.torch_ops = options.flag("torch_ops");
  result.sampling = options.number("sampling");
  result.sampling_roots = options.number("sampling_roots");
  result.cpu = options.flag("cpu");
  result.allocations = options.flag("allocations");
  if (options.has("memory_limit")) result.memory_limit = options.count("memory_limit");
  return result;
}

void start_profiler(Running<Profiler>* self, const nb::dict& given) {
  const Options options(given);
  auto chosen = read_shared_options<ProfilerOptions>(options);
  chosen.record_inputs = options.flag("record_inputs");
  chosen.record_outputs = options.flag("record_outputs");
  chosen.min_duration = options.duration("min_duration");
  chosen.this_context_only = options.flag("this_context_only");
  new (self) Running<Profiler>(chosen);
}

void start_statistics(Running<Statistics>* self, const nb::dict& given) {
  const Options options(given);
  auto chosen = read_shared_options<StatisticsOptions>(options);
  chosen.max_dynamic_names = options.count("max_dynamic_names");
  chosen.max_paths = options.count("max_paths");
  chosen.group_by_site = options.flag("group_by_site");
  new (self) Running<Statistics>(chosen);
}

void tell_of_dump(const Callback& callback, const Dump& dump) try {
  const WithGil gil;
  if (!gil) return;
  const nb::bytes path(dump.path.data(), dump.path.size());
  const nb::int_ error(dump.error.value());
  if (!Reference(call(callback->get(), path.ptr(), to_str(dump.reason).ptr(), error.ptr()))) {
    throw_callback_error();
  }
} catch (const std::runtime_error& error) {
  report_error(std::string("on_dump raised ") + error.what());
}

void start_flight_recorder(Running<FlightRecorder>* self, const nb::dict& given) {
  const Options options(given);
  auto chosen = read_shared_options<FlightRecorderOptions>(options);
  chosen.record_inputs = options.flag("record_inputs");
  chosen.record_outputs = options.flag("record_outputs");
  chosen.min_duration = options.duration("min_duration");
  chosen.dump_size = options.count("dump_size");
  if (options.has("memory_per_thread"))
    chosen.memory_per_thread = options.count("memory_per_thread");
  chosen.dump_path = options.text("dump_path");
  for (const auto [name, limit] : options.mapping("slow_scopes")) {
    chosen.slow_scopes.push_back(
        {to_text(name, "a slow scope's name"), to_duration(limit, "a slow scope's limit")});
  }
  if (options.has("dump_signal")) {
    chosen.dump_signal = static_cast<int>(options.count("dump_signal", INT_MAX));
  }
  chosen.dump_on_crash = options.flag("dump_on_crash");
  chosen.min_dump_interval = options.duration("min_dump_interval");
  chosen.max_dumps = options.count("max_dumps");
  if (options.has("on_dump")) {
    chosen.on_dump = [callback = to_callback(options.callable("on_dump"))](const Dump& dump) {
      tell_of_dump(callback, dump);
    };
  }
  new (self) Running<FlightRecorder>(chosen);
}

// The first flush lets on_dump use the recorder for the dumps that were asked for. The second waits
// for an on_dump that began since: its share must not be the last, since the recorder cannot be
// destroyed on its own thread.
void stop_flight_recorder(Running<FlightRecorder>& self) {
  const auto flush = [](FlightRecorder& recorder) { recorder.flush(); };
  if (self) self.use(flush);
  self.destroy(flush);
}

void start_metrics_writer(MetricsWriter* self, const Running<Statistics>& statistics,
                          const nb::dict& given) {
  const Options options(given);
  const MetricsWriterOptions chosen{options.duration("interval"), to_prometheus_options(options)};
  const std::string path = options.text("path");
  statistics.use([&](const Statistics& source) { new (self) MetricsWriter(source, path, chosen); });
}

}  // namespace

void bind_recorders(nb::module_& module) {
  nb::class_<Running<Profiler>>(module, "Profiler")
      .def("__init__", start_profiler)
      .def("snapshot", forward_to<Profiler, &Profiler::snapshot>)
      .def("stop", forward_to<Profiler, &Profiler::stop>);

  nb::class_<Running<Statistics>>(module, "Statistics")
      .def("__init__", start_statistics)
      .def("snapshot", forward_to<Statistics, &Statistics::snapshot>)
      .def("reset", forward_to<Statistics, &Statistics::reset>)
      .def("stop", forward_to<Statistics, &Statistics::stop>);

  using Flight = Running<FlightRecorder>;
  nb::class_<Flight>(module, "FlightRecorder")
      .def("__init__", start_flight_recorder)
      .def("snapshot", forward_to<FlightRecorder, &FlightRecorder::snapshot>)
      .def("flush", forward_to<FlightRecorder, &FlightRecorder::flush>)
      .def("stop", stop_flight_recorder)
      .def(
          "dump",
          [](const Flight& self, nb::handle reason) {
            const std::string text = to_text(reason, "the reason");
            return self.use([&](FlightRecorder& recorder) { return recorder.dump(text); });
          },
          nb::arg().none())
      .def("dump_counts", [](const Flight& self) {
        const DumpCounts counts = forward_to<FlightRecorder, &FlightRecorder::dump_counts>(self);
        return nb::make_tuple(counts.written, counts.failed, counts.suppressed);
      });

  // The package stops each writer before it lets go of it, so the destructor has nothing to wait
  // for.
  nb::class_<MetricsWriter>(module, "MetricsWriter")
      .def("__init__", start_metrics_writer)
      .def(
          "write", [](MetricsWriter& self) { self.write(); }, OthersRun())
      .def(
          "stop", [](MetricsWriter& self) { self.stop(); }, OthersRun());
}

}  // namespace python
RECFN_NAMESPACE_END

// The Timer for Python callables. A C++ Timer is built for each run from a dict of options, so none
// outlives the call or hides a reference from the garbage collector.
#include <recfn/timer.hpp>

#include <climits>

#include "python/bindings.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

// A collection falls on whichever call happens to cross a threshold, so it is put off.
class CollectorPaused {
 public:
  explicit CollectorPaused(bool pause) noexcept : resume_(pause && PyGC_Disable() != 0) {}
  CollectorPaused(const CollectorPaused&) = delete;
  CollectorPaused& operator=(const CollectorPaused&) = delete;
  ~CollectorPaused() {
    if (resume_) PyGC_Enable();
  }

 private:
  bool resume_;
};

template <class... Values>
nb::object call_hook(const nb::object& hook, const Values&... values) {
  return checked(call(hook.ptr(), nb::cast(values).ptr()...));
}

// Calls what is timed, and makes sure that the call did the work.
class Statement {
 public:
  explicit Statement(const Options& options)
      : function_(options.callable("stmt")), check_result_(options.callable("check_result")) {}

  template <class... Objects>
  RECFN_DETAIL_INLINE void operator()(Objects*... objects) {
    const Reference result(call(function_.ptr(), objects...));
    if (result && RECFN_DETAIL_UNLIKELY(Py_TYPE(result.get()) != accepted_)) check(result.get());
    // A statement written in C never looks for Ctrl-C by itself.
    if (!result || PyErr_CheckSignals() != 0) throw nb::python_error();
  }

 private:
  RECFN_DETAIL_NOINLINE void check(PyObject* result) {
    const PyTypeObject* type = Py_TYPE(result);
    const bool awaitable = type->tp_as_async != nullptr && type->tp_as_async->am_await != nullptr;
    if (awaitable || type == &PyGen_Type || type == &PyAsyncGen_Type) {
      checked(call(check_result_.ptr(), result));
    }
    accepted_ = type;
  }

  nb::object function_;
  nb::object check_result_;
  // It is only compared, so it is not owned.
  const PyTypeObject* accepted_ = nullptr;
};

Timer bare_timer(const Options& options) {
  const auto statement = std::make_shared<Statement>(options);
  const nb::object make_input = options.callable("make_input");
  const bool pause = !options.flag("gc");
  if (!make_input.is_valid()) {
    return Timer::from_block([statement, pause](std::int64_t calls) {
      const CollectorPaused paused(pause);
      for (; calls > 0; --calls) (*statement)();
    });
  }
  const auto inputs = std::make_shared<std::vector<Reference>>();
  return Timer::from_block(
      [statement, pause, inputs](std::int64_t) {
        const CollectorPaused paused(pause);
        for (const Reference& input : *inputs) (*statement)(input.get());
      },
      [make_input, inputs](std::int64_t calls) {
        for (; calls > 0; --calls) {
          inputs->emplace_back(call_hook(make_input).release().ptr());
          if (PyErr_CheckSignals() != 0) throw nb::python_error();
        }
      },
      [inputs] { inputs->clear(); });
}

TaskSpec to_task(const Options& options) {
  return {options.text("label"),
          options.text("sub_label"),
          options.text("description"),
          options.text("env"),
          static_cast<int>(options.count("threads", INT_MAX)),
          options.number("items"),
          options.number("bytes")};
}

void set_timer_hooks(Timer& timer, const Options& options) {
  for (const auto& [name, set] :
       {std::pair("setup", &Timer::setup), std::pair("on_enter", &Timer::on_enter),
        std::pair("on_leave", &Timer::on_leave)}) {
    if (!options.has(name)) continue;
    (timer.*set)([hook = options.callable(name)] { call_hook(hook); });
  }
  if (options.has("threads_hook")) {
    timer.threads_hook([hook = options.callable("threads_hook")](int threads) {
      int before = 0;
      if (nb::try_cast(call_hook(hook, threads), before)) return before;
      throw nb::type_error("recfn: threads_hook must return the number of threads it replaced");
    });
  }
  if (options.has("on_block")) {
    timer.on_block([hook = options.callable("on_block")](std::int64_t calls, Seconds time) {
      call_hook(hook, calls, time.count());
    });
  }
  if (options.has("clock")) {
    timer.clock([hook = options.callable("clock")] {
      std::int64_t now = 0;
      if (nb::try_cast(call_hook(hook), now, false)) return std::chrono::nanoseconds(now);
      throw nb::type_error("recfn: clock must return an int of nanoseconds");
    });
  }
}

Timer to_timer(nb::handle given) {
  const Options options(nb::cast<nb::dict>(given));
  const TaskSpec task = to_task(options);
  Timer timer = bare_timer(options);
  timer.label(task.label).sub_label(task.sub_label).description(task.description).env(task.env);
  timer.threads(task.threads).items(task.items).bytes(task.bytes);
  timer.warmup(static_cast<std::int64_t>(options.count("warmup_calls")));
  timer.warmup(Seconds(options.number("warmup_time"))).progress(options.flag("progress"));
  if (options.has("max_inputs"))
    timer.max_inputs(static_cast<std::int64_t>(options.count("max_inputs")));
  set_timer_hooks(timer, options);
  return timer;
}

template <class Goal>
Goal read_goal(const Options& options, const char* name) {
  return {options.number(name), Seconds(options.number("min_run_time")),
          Seconds(options.number("max_run_time"))};
}

void def_method(nb::module_& module, const char* name,
                Measurement (*run)(const Timer&, const Options&)) {
  module.def(name, [run](nb::handle timer, const nb::dict& options) {
    return run(to_timer(timer), Options(options));
  });
}

std::vector<Measurement> to_measurements(nb::handle list) {
  std::vector<Measurement> measurements;
  for (const nb::handle item : list) measurements.push_back(nb::cast<const Measurement&>(item));
  return measurements;
}

nb::list to_list(std::vector<Measurement> measurements) {
  nb::list list;
  for (Measurement& measurement : measurements) list.append(std::move(measurement));
  return list;
}

void make_measurement(Measurement* self, const nb::dict& given) {
  const Options options(given);
  std::vector<Seconds> times;
  for (const nb::handle time : options.object("block_times")) {
    times.emplace_back(to_number(time, "each of block_times"));
  }
  std::optional<Allocations> allocations;
  if (options.has("allocations"))
    allocations = {options.number("allocations"), options.number("allocated_bytes")};
  const Measurement measurement(static_cast<std::int64_t>(options.count("number_per_run")),
                                std::move(times), to_task(options),
                                static_cast<StopReason>(options.count("stop_reason")),
                                options.flag("optimized"));
  new (self) Measurement(measurement.with_allocations(allocations));
}

nb::dict fields_of(const Measurement& measurement) {
  const TaskSpec& task = measurement.task();
  nb::list times;
  for (const Seconds time : measurement.block_times()) times.append(time.count());
  nb::dict fields;
  fields["number_per_run"] = measurement.number_per_run();
  fields["block_times"] = times;
  fields["label"] = to_str(task.label);
  fields["sub_label"] = to_str(task.sub_label);
  fields["description"] = to_str(task.description);
  fields["env"] = to_str(task.env);
  fields["threads"] = task.threads;
  fields["items"] = task.items;
  fields["bytes"] = task.bytes;
  fields["stop_reason"] = static_cast<int>(measurement.stop_reason());
  fields["optimized"] = measurement.optimized();
  const std::optional<Allocations>& allocations = measurement.allocations();
  fields["allocations"] = allocations ? nb::cast(allocations->count) : nb::none();
  fields["allocated_bytes"] = allocations ? nb::cast(allocations->bytes) : nb::none();
  return fields;
}

nb::tuple to_tuple(const Interval<Seconds>& interval) {
  return nb::make_tuple(interval.estimate.count(), interval.low.count(), interval.high.count());
}

nb::list run_paired(nb::handle baseline, const nb::list& candidates, const nb::dict& given) {
  const Options options(given);
  PairedOptions chosen{options.number("margin"),
                       options.number("same_margin"),
                       options.number("confidence"),
                       Seconds(options.number("min_run_time")),
                       Seconds(options.number("max_run_time")),
                       Seconds(options.number("block_time"))};
  chosen.same_run_time = Seconds(options.number("same_run_time"));
  if (options.has("seed")) chosen.seed = options.count("seed");
  std::vector<Timer> timers;
  for (const nb::handle candidate : candidates) timers.push_back(to_timer(candidate));

  nb::list results;
  for (const PairedResult& result : compare_paired(to_timer(baseline), timers, chosen)) {
    results.append(nb::make_tuple(
        to_str(to_string(result.verdict)),
        nb::make_tuple(result.ratio.estimate, result.ratio.low, result.ratio.high),
        to_tuple(result.difference), result.mean_ratio, result.mean_ratio_error, result.confidence,
        result.rounds, to_str(to_string(result.stop_reason)), Measurement(result.baseline),
        Measurement(result.candidate), to_str(to_string(result)), result.means_disagree));
  }
  return results;
}

void make_compare(Compare* self, const nb::list& measurements, const nb::dict& given) {
  const Options options(given);
  Compare compare(to_measurements(measurements));
  compare.trim_significant_figures(options.flag("trim"))
      .highlight_warnings(options.flag("warnings"))
      .colorize(options.flag("color") ? Compare::Color::always : Compare::Color::never)
      .best(options.flag("rowwise") ? Compare::Best::in_row : Compare::Best::in_column);
  new (self) Compare(std::move(compare));
}

template <std::string (*Render)(const Compare&)>
nb::object render_compare(const Compare& compare) {
  return to_str(Render(compare));
}

}  // namespace

void bind_timer(nb::module_& module) {
  nb::class_<Measurement>(module, "Measurement")
      .def("__init__", make_measurement)
      .def("fields", fields_of)
      .def("mean", [](const Measurement& self) { return self.mean().count(); })
      .def(
          "quantile",
          [](const Measurement& self, nb::handle p) {
            return self.quantile(to_number(p, "p")).count();
          },
          nb::arg().none())
      .def("relative_iqr", &Measurement::relative_iqr)
      .def("median_interval",
           [](const Measurement& self) { return to_tuple(self.median_interval()); })
      .def("significant_figures",
           [](const Measurement& self) { return self.significant_figures(); })
      .def("warnings",
           [](const Measurement& self) {
             nb::list warnings;
             for (const std::string& warning : self.warnings()) warnings.append(to_str(warning));
             return warnings;
           })
      .def("report", [](const Measurement& self) { return to_str(to_string(self)); });

  nb::class_<Compare>(module, "Compare")
      .def("__init__", make_compare)
      .def("to_table", render_compare<to_table>)
      .def("to_markdown", render_compare<to_markdown>)
      .def("to_csv", render_compare<to_csv>)
      .def("to_json", render_compare<to_json>)
      .def("to_svg", render_compare<to_svg>)
      .def("save", [](const Compare& self, nb::handle path) { save(self, to_text(path, "path")); });

  module.def("check_timer", [](nb::handle timer) { to_timer(timer); });
  def_method(module, "timeit", [](const Timer& timer, const Options& options) {
    return timer.timeit(static_cast<std::int64_t>(options.count("number")));
  });
  def_method(module, "blocked_autorange", [](const Timer& timer, const Options& options) {
    return timer.blocked_autorange({Seconds(options.number("min_run_time"))});
  });
  def_method(module, "adaptive_autorange", [](const Timer& timer, const Options& options) {
    return timer.adaptive_autorange(read_goal<AdaptiveOptions>(options, "threshold"));
  });
  def_method(module, "measure", [](const Timer& timer, const Options& options) {
    return timer.measure(read_goal<MeasureOptions>(options, "precision"));
  });
  module.def("compare_paired", run_paired);
  module.def("serve_timers", [](const nb::list& given) {
    std::vector<Timer> timers;
    for (const nb::handle timer : given) timers.push_back(to_timer(timer));
    return serve_timers(timers);
  });
  module.def("merge", [](const nb::list& list) { return to_list(merge(to_measurements(list))); });
  module.def(
      "parse_measurements",
      [](nb::handle json) { return to_list(parse_measurements(to_text(json, "json"))); },
      nb::arg().none());
  module.def("load_measurements",
             [](nb::handle path) { return to_list(load_measurements(to_text(path, "path"))); });
}

}  // namespace python
RECFN_NAMESPACE_END

// Trace and Summary, and their exporters. Rows and events cross as tuples, in the order of the
// fields of the classes in _summary.py and _trace.py.
#include "python/bind_data.hpp"

#include <recfn/summary.hpp>
#include <recfn/trace.hpp>

#include "model/measures.hpp"
#include "python/result_bytes.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

nb::object or_none(const std::optional<std::chrono::nanoseconds>& time) {
  if (!time) return nb::none();
  return nb::int_(time->count());
}

nb::object index_if(bool exists, std::size_t index) {
  if (!exists) return nb::none();
  return nb::int_(index);
}

nb::object or_none(const std::optional<std::uint64_t>& amount) {
  if (!amount) return nb::none();
  return nb::int_(*amount);
}

// The fields of the measures come last, and are None unless they are given.
nb::object with_measures(const nb::tuple& fields, const std::vector<MeasureStats>& measures) {
  if (measures.empty()) return fields;
  nb::list all(fields);
  for (const model::MeasureInfo& info : model::all_measures) {
    for (const bool self : {false, true})
      all.append(or_none(model::amount_in(measures, info.measure, self)));
  }
  return all;
}

nb::object with_amounts(const nb::tuple& fields, const Trace& trace, const Trace::Scope& scope) {
  if (trace.measures.empty()) return fields;
  nb::list all(fields);
  for (const model::MeasureInfo& info : model::all_measures)
    all.append(or_none(amount_of(trace, scope, info.measure)));
  return all;
}

nb::tuple to_fields(const ScopeStats& row) {
  return nb::make_tuple(to_str(row.name), row.calls, row.total.count(), or_none(row.self),
                        row.mean().count(), row.min.count(), row.quantile(0.5).count(),
                        row.quantile(0.9).count(), row.quantile(0.99).count(), row.max.count(),
                        to_str(row.category), to_str(row.thread), to_str(row.inputs), row.async,
                        row.estimated, row.samples, row.sampling_rate, row.unfinished,
                        row.sum.count(), row.overflow, row.muted, row.error, to_str(row.function),
                        to_str(row.file), row.line);
}

// Rows are numbered with the sums after them.
const ScopeStats& row_at(const Summary& summary, std::size_t number) {
  return number < summary.rows.size() ? summary.rows[number]
                                      : summary.sums.at(number - summary.rows.size());
}

nb::list rows_of(const Summary& summary) {
  nb::list rows;
  for (std::size_t number = 0; number < summary.rows.size() + summary.sums.size(); ++number)
    rows.append(
        with_measures(to_fields(row_at(summary, number)), row_at(summary, number).measures));
  return rows;
}

nb::object number_of_row(const Summary& summary, nb::handle name) {
  const ScopeStats* found = summary.find(to_text(name, "the key"));
  for (std::size_t number = 0; found != nullptr; ++number) {
    if (&row_at(summary, number) == found) return nb::int_(number);
  }
  return nb::none();
}

nb::list tree_of(const Summary& summary) {
  nb::list nodes;
  for (const CallNode& node : summary.tree) {
    nodes.append(with_measures(
        nb::make_tuple(to_str(node.name), index_if(node.parent < nodes.size(), node.parent),
                       node.calls, node.total.count(), or_none(node.self), to_str(node.thread),
                       to_str(node.inputs), node.estimated, to_str(node.file), node.line),
        node.measures));
  }
  return nodes;
}

template <std::string (*Render)(const Summary&, const TableOptions&)>
nb::object render_summary(const Summary& summary, const nb::dict& given) {
  const Options options(given);
  TableOptions chosen{static_cast<SortBy>(options.count("sort_by")), options.count("row_limit"),
                      options.flag("tree"), options.flag("reverse"), options.flag("locations")};
  if (options.has("sort_measure"))
    chosen.sort_measure = static_cast<Measure>(options.count("sort_measure"));
  return to_str(Render(summary, chosen));
}

template <class Data>
void save_data(const Data& data, nb::handle path) {
  const std::string file = to_text(path, "the path");
  const WithoutGil others_run;
  save(data, file);
}

template <class Data>
nb::bytes pack(const Data& data) {
  const std::string bytes = to_bytes(data);
  return nb::bytes(bytes.data(), bytes.size());
}

template <class Data>
void unpack(Data* self, const nb::bytes& bytes) {
  Data data;
  from_bytes({bytes.c_str(), bytes.size()}, data);
  new (self) Data(std::move(data));
}

void export_chrome_trace(const Trace& trace, nb::handle path) {
  const std::string file = to_text(path, "the path");
  const WithoutGil others_run;
  const bool compressed = std::filesystem::path(file).extension() == ".gz";
  save(trace, file, compressed ? TraceFormat::json_gz : TraceFormat::json);
}

// Makes each string of a trace once, however many events share it.
class EventReader {
 public:
  explicit EventReader(const Trace& trace) : trace_(trace) {
    for (const Trace::Site& site : trace.sites) {
      sites_.push_back({to_str(site.name), to_str(site.category)});
    }
    for (const Trace::Thread& thread : trace.threads) {
      threads_.push_back({nb::int_(thread.id), to_str(thread.name)});
    }
    sites_.push_back({to_str("(unknown)"), to_str("")});
    threads_.push_back({nb::int_(0), to_str("(unknown)")});
  }

  nb::list scopes() const {
    nb::list events;
    for (std::uint32_t thread = 0; thread < trace_.threads.size(); ++thread) {
      const std::size_t first = events.size();
      for (const Trace::Scope& scope : trace_.threads[thread].scopes) {
        const nb::object parent = index_if(scope.parent != Trace::none, first + scope.parent);
        events.append(
            with_amounts(event(scope, thread, parent, scope.depth, false), trace_, scope));
      }
    }
    for (const Trace::AsyncScope& scope : trace_.async_scopes) {
      events.append(event(scope, scope.begin_thread, nb::none(), 0, true));
    }
    return events;
  }

  nb::list instants() const {
    nb::list events;
    for (const Trace::Instant& instant : trace_.instants) {
      events.append(point(instant, values(instant.arguments, &Trace::Arguments::inputs)));
    }
    return events;
  }

  nb::list counters() const {
    nb::list events;
    for (const Trace::Counter& counter : trace_.counters) {
      events.append(point(counter, nb::float_(counter.value)));
    }
    return events;
  }

 private:
  using Pair = std::pair<nb::object, nb::object>;

  static const Pair& at(const std::vector<Pair>& table, std::size_t index) {
    return table[std::min(index, table.size() - 1)];
  }

  template <class Scope>
  nb::tuple event(const Scope& scope, std::uint32_t thread, const nb::object& parent,
                  std::uint32_t depth, bool async) const {
    const auto& [name, category] = at(sites_, scope.site);
    const auto& [thread_id, thread_name] = at(threads_, thread);
    return nb::make_tuple(name, category, scope.begin.count(), scope.duration.count(), thread_id,
                          thread_name, parent, depth,
                          values(scope.arguments, &Trace::Arguments::inputs),
                          values(scope.arguments, &Trace::Arguments::outputs), async,
                          scope.unfinished, scope.weight, scope.exception);
  }

  template <class Point>
  nb::tuple point(const Point& event, const nb::object& content) const {
    const auto& [name, category] = at(sites_, event.site);
    const auto& [thread_id, thread_name] = at(threads_, event.thread);
    return nb::make_tuple(name, category, event.time.count(), thread_id, thread_name, content);
  }

  static nb::object to_object(const std::string& text) { return to_str(text); }
  static nb::object to_object(const std::vector<std::int64_t>& items) {
    nb::list list;
    for (const std::int64_t item : items) list.append(item);
    return list;
  }
  template <class Scalar>
  static nb::object to_object(const Scalar& scalar) {
    return nb::cast(scalar);
  }

  nb::dict values(std::uint32_t index, std::vector<Trace::Argument> Trace::Arguments::*part) const {
    nb::dict result;
    if (index >= trace_.arguments.size()) return result;
    for (const Trace::Argument& argument : trace_.arguments[index].*part) {
      result[to_str(argument.key)] =
          std::visit([](const auto& value) { return to_object(value); }, argument.value);
    }
    return result;
  }

  const Trace& trace_;
  std::vector<Pair> sites_;
  std::vector<Pair> threads_;
};

// Only the last thread with an id can still be alive.
void name_threads(Trace& trace, const nb::dict& given) {
  const nb::object names = checked(PyDict_Copy(given.ptr()));
  for (auto thread = trace.threads.rbegin(); thread != trace.threads.rend(); ++thread) {
    const nb::object name = names.attr("pop")(thread->id, nb::none());
    if (!name.is_none()) thread->name = to_text(name, "a thread's name");
  }
}

}  // namespace

PrometheusOptions to_prometheus_options(const Options& options) {
  PrometheusOptions result;
  result.prefix = options.text("prefix");
  for (const auto [name, value] : options.mapping("labels")) {
    result.labels.emplace_back(to_text(name, "a label's name"), to_text(value, "a label's value"));
  }
  for (const nb::handle bound : options.object("buckets")) {
    result.buckets.push_back(to_duration(bound, "a bucket"));
  }
  return result;
}

void bind_data(nb::module_& module) {
  nb::class_<Summary>(module, "Summary")
      .def("__init__", unpack<Summary>)
      .def("to_bytes", pack<Summary>)
      .def("rows", rows_of)
      .def("find", number_of_row)
      .def("tree", tree_of)
      .def("facts",
           [](const Summary& self) {
             return nb::make_tuple(self.duration.count(), self.overhead.count(), self.dropped,
                                   self.dropped_from_tree, self.rows.size());
           })
      .def(
          "quantile",
          [](const Summary& self, std::size_t row, nb::handle q) {
            return row_at(self, row).quantile(to_number(q, "q")).count();
          },
          nb::arg(), nb::arg().none())
      .def("to_table", render_summary<to_table>)
      .def("to_csv", render_summary<to_csv>)
      .def("to_json", render_summary<to_json>)
      .def("to_prometheus",
           [](const Summary& self, const nb::dict& options) {
             return to_str(to_prometheus(self, to_prometheus_options(Options(options))));
           })
      .def("save", save_data<Summary>);

  nb::class_<Trace>(module, "Trace")
      .def("__init__", unpack<Trace>)
      .def("to_bytes", pack<Trace>)
      .def("facts",
           [](const Trace& self) {
             return nb::make_tuple(self.size(), self.dropped(), self.duration.count());
           })
      .def("name_threads", name_threads)
      .def("scopes", [](const Trace& self) { return EventReader(self).scopes(); })
      .def("instants", [](const Trace& self) { return EventReader(self).instants(); })
      .def("counters", [](const Trace& self) { return EventReader(self).counters(); })
      .def(
          "summarize",
          [](const Trace& self, bool by_thread, bool by_inputs, bool by_site, bool by_process) {
            return summarize(self, {by_thread, by_inputs, by_site, by_process});
          },
          OthersRun())
      .def("save", save_data<Trace>)
      .def("export_chrome_trace", export_chrome_trace);
}

}  // namespace python
RECFN_NAMESPACE_END

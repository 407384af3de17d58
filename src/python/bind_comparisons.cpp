// Loading, merging and comparing results. A Diff's rows cross as tuples, in the order of the fields
// of the classes in _diff.py.
#include <recfn/diff_export.hpp>
#include <recfn/load.hpp>

#include "python/bindings.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

nb::object nanoseconds_or_none(const std::optional<std::chrono::nanoseconds>& time) {
  return time ? nb::cast(time->count()) : nb::none();
}

nb::tuple fields_of_run(const RunFigures& run) {
  return nb::make_tuple(run.calls, run.total.count(), nanoseconds_or_none(run.self),
                        run.mean.count(), run.p99.count());
}

nb::list rows_of_diff(const Diff& changes) {
  nb::list rows;
  for (const ScopeDiff& row : changes.rows) {
    rows.append(nb::make_tuple(to_str(row.name), static_cast<int>(row.cause),
                               fields_of_run(row.before), fields_of_run(row.after),
                               row.change().count(), nanoseconds_or_none(row.noise),
                               to_str(row.thread), to_str(row.inputs), row.async, row.estimated));
  }
  return rows;
}

template <std::string (*Render)(const Diff&, const DiffTableOptions&)>
nb::object render_diff(const Diff& changes, nb::handle limit) {
  return to_str(Render(changes, {to_count(limit, "row_limit")}));
}

template <class Data>
std::vector<Data> copies_of(const nb::list& natives) {
  std::vector<Data> copies;
  for (const nb::handle native : natives) copies.push_back(nb::cast<const Data&>(native));
  return copies;
}

template <class Work>
auto while_others_run(Work work) {
  const WithoutGil others_run;
  return work();
}

}  // namespace

void bind_comparisons(nb::module_& module) {
  nb::class_<Diff>(module, "Diff")
      .def("rows", rows_of_diff)
      .def("to_table", render_diff<to_table>)
      .def("to_markdown", render_diff<to_markdown>)
      .def("to_json", render_diff<to_json>)
      .def("save", [](const Diff& self, nb::handle path) {
        const std::string file = to_text(path, "the path");
        while_others_run([&] { save(self, file); });
      });

  module.def("load", [](nb::handle path) {
    const std::string file = to_text(path, "the path");
    std::variant<Trace, Summary> result = while_others_run([&] { return load(file); });
    return std::visit([](auto& data) { return nb::cast(std::move(data)); }, result);
  });
  module.def("merge_summaries", [](const nb::list& natives, bool by_process) {
    std::vector<Summary> parts = copies_of<Summary>(natives);
    return while_others_run([&] { return merge(std::move(parts), {by_process}); });
  });
  module.def("merge_traces", [](const nb::list& natives) {
    std::vector<Trace> parts = copies_of<Trace>(natives);
    return while_others_run([&] { return merge(std::move(parts)); });
  });
  module.def("diff", [](const nb::list& before, const nb::list& after) {
    std::vector<Summary> was = copies_of<Summary>(before);
    std::vector<Summary> is = copies_of<Summary>(after);
    return while_others_run([&] { return diff(std::move(was), std::move(is)); });
  });
}

}  // namespace python
RECFN_NAMESPACE_END

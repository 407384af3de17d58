// What the tests of load_trace and merge share.
#pragma once

#include <gtest/gtest.h>
#include <recfn/export.hpp>
#include <recfn/load.hpp>

#include <unistd.h>

#include <fstream>
#include <sstream>

#include "model/traces.hpp"

namespace loading {

using recfn::Trace;

/// A file that is removed afterwards. Its name says nothing of its format.
struct ScratchFile {
  explicit ScratchFile(const std::string& bytes = "") {
    std::ofstream(path, std::ios::binary) << bytes;
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path.c_str()); }

  std::string path = testing::TempDir() + "recfn-load-" + std::to_string(getpid());
};

inline std::string bytes_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline std::string saved(const Trace& trace, recfn::TraceFormat format) {
  const ScratchFile file;
  recfn::save(trace, file.path, format);
  return bytes_of(file.path);
}

inline Trace loaded(const std::string& bytes) { return recfn::load_trace(ScratchFile(bytes).path); }

/// Each scope of a thread as "name begin+duration", after a dot for each ancestor.
inline std::string outline(const Trace& trace, std::size_t thread = 0) {
  std::ostringstream out;
  for (const Trace::Scope& scope : trace.threads.at(thread).scopes) {
    out << std::string(scope.depth, '.') << trace.sites.at(scope.site).name << ' '
        << scope.begin.count() << '+' << scope.duration.count() << (scope.unfinished ? "? " : " ");
  }
  return out.str();
}

/// Every field, written apart from the library's own lists of them.
inline std::string spelt_out(const Trace& t) {
  std::ostringstream out;
  out << std::hexfloat;
  const auto line = [&](const auto&... fields) { ((out << fields << '|'), ...) << '\n'; };
  line(t.process_id, t.process_name, t.reason, static_cast<int>(t.clock), t.origin.count(),
       t.wall_origin.count(), t.duration.count(), t.scope_cost.count(), t.parents_hidden,
       t.lost.scopes, t.lost.events, t.lost.arguments, t.overhead.count(), t.min_duration.count());
  for (const auto& p : t.processes) line("process", p.id, p.name);
  for (const auto& s : t.sites) {
    line("site", s.name, s.category, s.file, s.function, s.line, s.throttled, s.muted,
         s.named_by_function, s.signature);
  }
  for (const auto& arguments : t.arguments) {
    line("arguments", arguments.inputs.size(), arguments.outputs.size());
    for (const auto* list : {&arguments.inputs, &arguments.outputs}) {
      for (const auto& a : *list) {
        line(a.key, a.value.index());
        std::visit(
            [&](const auto& held) {
              if constexpr (std::is_same_v<decltype(held), const std::vector<std::int64_t>&>) {
                for (const std::int64_t item : held) line(item);
              } else {
                line(held);
              }
            },
            a.value);
      }
    }
  }
  for (const auto& thread : t.threads) {
    line("thread", thread.id, thread.name, thread.process);
    for (const auto& s : thread.scopes) {
      line(s.begin.count(), s.duration.count(), s.site, s.parent, s.depth, s.arguments, s.weight,
           s.unfinished, s.exception, s.children_lost);
    }
  }
  for (const auto& s : t.async_scopes) {
    line("async", s.begin.count(), s.duration.count(), s.site, s.begin_thread, s.end_thread,
         s.arguments, s.weight, s.unfinished, s.exception);
  }
  for (const auto& f : t.flows) line("flow", f.from_thread, f.from_scope, f.to_thread, f.to_scope);
  for (const auto& i : t.instants) line("instant", i.time.count(), i.site, i.thread, i.arguments);
  for (const auto& c : t.counters) line("counter", c.time.count(), c.site, c.thread, c.value);
  return out.str();
}

}  // namespace loading

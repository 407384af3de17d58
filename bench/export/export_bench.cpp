// What `summarize` and each format of `save` and `load_trace` cost for one scope, at several sizes
// of trace, beside a plain write of as many bytes to the same folder.
#include <recfn/export.hpp>
#include <recfn/load.hpp>

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <random>

#include "support/flags.hpp"

namespace {

namespace fs = std::filesystem;
using recfn::Trace;
using std::chrono::nanoseconds;

/// Four threads walk at random through a program of 40 names, up to four deep.
Trace make_trace(std::size_t scopes) {
  constexpr std::uint32_t names = 40;
  constexpr std::size_t threads = 4;
  std::mt19937 random(1);
  Trace trace;
  trace.process_id = 12345;
  for (std::uint32_t i = 0; i < names; ++i) trace.sites.push_back({"scope_" + std::to_string(i)});
  for (std::size_t t = 0; t < threads; ++t) {
    std::vector<Trace::Scope>& all = trace.threads.emplace_back().scopes;
    trace.threads.back().id = trace.process_id + t;
    all.reserve(scopes / threads);
    std::vector<std::uint32_t> open;
    for (nanoseconds now(0); all.size() < scopes / threads || !open.empty();) {
      now += nanoseconds(20 + random() % (16U << random() % 8));
      const bool room = all.size() < scopes / threads && open.size() < 4;
      if (room && (open.empty() || random() % 3 != 0)) {
        const std::uint32_t parent = open.empty() ? Trace::none : open.back();
        const std::uint32_t callees = open.empty() ? 0 : 3 * all[parent].site + 1;
        const auto site = static_cast<std::uint32_t>((callees + random() % 3) % names);
        all.push_back({now, {}, site, parent, static_cast<std::uint32_t>(open.size())});
        open.push_back(static_cast<std::uint32_t>(all.size() - 1));
      } else {
        all[open.back()].duration = now - all[open.back()].begin;
        open.pop_back();
      }
    }
  }
  return trace;
}

/// The median time in nanoseconds. Each run starts with no file at `path`.
template <class Work>
double median_time(int runs, const fs::path& path, const Work& work) {
  std::vector<double> times;
  for (int run = 0; run < runs; ++run) {
    fs::remove(path);
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(static_cast<double>((std::chrono::steady_clock::now() - start).count()));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

void write_plainly(const fs::path& path, std::uintmax_t bytes) {
  const std::string block(std::size_t{256} << 10, 'x');
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  for (std::uintmax_t size = 0; bytes > 0; bytes -= size) {
    size = std::min<std::uintmax_t>(bytes, block.size());
    file.write(block.data(), static_cast<std::streamsize>(size));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> all_formats{"json", "json.gz", "pftrace", "folded", "html"};
  std::vector<std::string> formats = all_formats;
  std::vector<int> sizes{1'000'000, 10'000'000};
  int runs = 3;
  std::string folder = fs::temp_directory_path();
  bench::Flags("Times summarize, save and load_trace, for each scope.")
      .add("scopes", sizes, "Sizes of trace", 4)
      .add("formats", formats, "Formats to save", all_formats)
      .add("runs", runs, "Timings to take the median of")
      .add("folder", folder, "Where to write")
      .parse(argc, argv);

  const std::string stem = folder + "/recfn-export-bench-" + std::to_string(getpid()) + ".";
  std::printf("%10s  %-9s  %9s  %11s  %15s  %8s  %9s\n", "scopes", "step", "ns/scope",
              "bytes/scope", "plain write, ns", "load, ns", "load/save");
  for (const int size : sizes) {
    const Trace trace = make_trace(static_cast<std::size_t>(size));
    const auto scopes = static_cast<double>(trace.size());
    std::printf("%10zu  %-9s  %9.1f\n", trace.size(), "summarize",
                median_time(runs, stem, [&] { recfn::summarize(trace); }) / scopes);
    for (const std::string& format : formats) {
      const fs::path path = stem + format;
      const double saving = median_time(runs, path, [&] { recfn::save(trace, path); });
      const std::uintmax_t bytes = fs::file_size(path);
      const bool readable = format != "folded" && format != "html";
      const double loading =
          readable ? median_time(runs, stem, [&] { recfn::load_trace(path); }) : 0;
      const double writing = median_time(runs, path, [&] { write_plainly(path, bytes); });
      fs::remove(path);
      std::printf("%10zu  %-9s  %9.1f  %11.1f  %15.1f", trace.size(), format.c_str(),
                  saving / scopes, static_cast<double>(bytes) / scopes, writing / scopes);
      if (readable) std::printf("  %8.1f  %9.2f", loading / scopes, loading / saving);
      std::printf("\n");
    }
  }
}

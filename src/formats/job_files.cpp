#include "formats/job_files.hpp"

#include "base/path_pattern.hpp"
#include "base/path_text.hpp"
#include "formats/file_sink.hpp"
#include "platform/fork.hpp"
#include "platform/job.hpp"
#include "platform/own_thread.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

// Processes in two containers may well have one id.
std::string nth_choice(const std::string& path, int choice) {
  if (choice == 0) return path;
  const std::string id = std::to_string(platform::process_id());
  return base::with_infix(path, choice == 1 ? id : id + "-" + std::to_string(choice));
}

}  // namespace

bool JobFiles::is_taken(const std::string& path) const {
  const std::optional<platform::FileStamp> stamp = platform::read_stamp(path);
  if (!stamp || base::names_descriptor(base::path_from(path))) return false;
  const auto own = written_.find(path);
  if (own != written_.end() && own->second == stamp->written) return false;
  // A time in the future is that of another machine's clock, and tells nothing.
  return (stamp->written > began_ && stamp->written <= platform::wall_time()) ||
         (!job_.empty() && stamp->job == job_);
}

std::string JobFiles::write(const std::string& path, const Render& render) {
  for (int choice = 0;; ++choice) {
    std::string chosen = nth_choice(path, choice);
    if (is_taken(chosen)) continue;
    FileSink sink(base::path_from(chosen));
    render(sink, choice != 0);
    sink.file.sync();
    const platform::FolderLock lock(base::path_from(chosen).parent_path() / ".");
    if (sink.file.replaces() && is_taken(chosen)) continue;
    try {
      sink.file.commit();
    } catch (const std::system_error& error) {
      // Windows replaces no file that another program has open.
      if (!base::on_windows || choice != 0 || error.code() != std::errc::permission_denied) throw;
      continue;
    }
    if (base::names_descriptor(base::path_from(chosen)) || !platform::read_stamp(chosen))
      return chosen;
    platform::stamp(chosen, job_);
    remember(chosen, platform::read_stamp(chosen).value_or(platform::FileStamp()).written);
    return chosen;
  }
}

void JobFiles::remember(const std::string& path, std::chrono::nanoseconds time) {
  decltype(written_) entry{{path, time}};
  const platform::ForkLock lock;
  written_.merge(entry);
  written_.at(path) = time;
}

void apart_from_host(const std::string& path, const std::function<void()>& work) {
  base::names_descriptor(base::path_from(path)) ? work() : platform::run_with_own_descriptors(work);
}

}  // namespace formats
RECFN_NAMESPACE_END

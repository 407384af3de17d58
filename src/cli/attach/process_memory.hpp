// Another process's memory. It stays that of the program which was running when it was opened, so
// nothing is ever written to one that took its place by exec, or was given its id.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/descriptor.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {

class ProcessMemory {
 public:
  /// Throws std::runtime_error with the cause alone, such as the right that is missing.
  explicit ProcessMemory(std::uint32_t process);

  /// Both are false once the program has gone, and for a bad address.
  bool read(std::uint64_t address, void* bytes, std::size_t size) const;
  bool write(std::uint64_t address, const void* bytes, std::size_t size) const;

  /// Keeps other recfn commands out until this one ends. False if one is there.
  bool lock() const;

  struct Published {
    std::uint64_t address;
    std::string module;
  };
  /// What its modules have published with RECFN_PUBLISH_ADDRESS_OF. A module that is mapped as
  /// mere data gives a false address.
  std::vector<Published> published_addresses() const;

  bool has_module_named(const std::string& part) const;
  /// By a signal or a debugger.
  bool is_stopped() const;
  bool has_one_thread() const;
  /// Gives its thread of that name the ordinary policy, and the CPUs that this process may use.
  void schedule_plainly(const std::string& thread_name) const;
  /// Whether it knows other processes by the ids that this one does.
  bool shares_process_ids() const;

 private:
  std::vector<std::uint64_t> addresses_in_module(std::uint64_t start) const;

  std::string process_folder_;
  /// That of a live thread.
  std::string folder_;
  base::Descriptor memory_;
};

}  // namespace cli
RECFN_NAMESPACE_END

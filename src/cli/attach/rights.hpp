// Works out which of the kernel's rules keeps this process from another's memory.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <string>

RECFN_NAMESPACE_BEGIN
namespace cli {

struct Rights {
  /// Its name, if the process does not run wholly as this user and group.
  std::string other_user{};
  bool other_group = false;
  /// The process has dropped privileges, is setuid, or has called PR_SET_DUMPABLE.
  bool not_dumpable = false;
  bool has_more_capabilities = false;
  bool in_other_user_namespace = false;
  /// kernel.yama.ptrace_scope; 0 without Yama.
  int yama = 0;
  bool is_root = false;
  /// Whether this process has CAP_SYS_PTRACE.
  bool may_trace_any = false;
  bool in_container = false;
};

Rights rights_over(std::uint32_t process);

/// What is missing, and what to do about it.
std::string why_denied(const Rights& rights);

}  // namespace cli
RECFN_NAMESPACE_END

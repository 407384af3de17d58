#include "cli/attach/rights.hpp"

#include <linux/capability.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "cli/attach/proc_files.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

// The first of the real, effective and saved ids that is not `own`; else `own`.
unsigned differing_id(const std::string& ids, unsigned own) {
  std::istringstream words(ids);
  unsigned id = own;
  for (int left = 3; left > 0 && id == own && words >> id;) --left;
  return id;
}

std::uint64_t capabilities(const std::string& folder, std::string_view set) {
  return std::strtoull(status_field(folder, set).c_str(), nullptr, 16);
}

}  // namespace

Rights rights_over(std::uint32_t process) {
  const std::string folder = proc_folder(process);
  const std::uint64_t own_capabilities = capabilities("/proc/self", "CapEff");
  Rights rights;
  if (const uid_t user = differing_id(status_field(folder, "Uid"), ::geteuid());
      user != ::geteuid()) {
    const passwd* entry = ::getpwuid(user);
    rights.other_user = entry != nullptr ? entry->pw_name : std::to_string(user);
  }
  rights.other_group = differing_id(status_field(folder, "Gid"), ::getegid()) != ::getegid();
  // The kernel gives such a process's files to root.
  struct stat memory {};
  rights.not_dumpable =
      ::stat((folder + "/mem").c_str(), &memory) == 0 && memory.st_uid != ::geteuid();
  rights.has_more_capabilities = (capabilities(folder, "CapPrm") & ~own_capabilities) != 0;
  rights.in_other_user_namespace =
      whole_file(folder + "/uid_map") != whole_file("/proc/self/uid_map");
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> rights.yama;
  rights.is_root = ::geteuid() == 0;
  rights.may_trace_any = (own_capabilities >> CAP_SYS_PTRACE & 1) != 0;
  rights.in_container =
      ::access("/.dockerenv", F_OK) == 0 || ::access("/run/.containerenv", F_OK) == 0 ||
      std::getenv("container") != nullptr || std::getenv("KUBERNETES_SERVICE_HOST") != nullptr;
  return rights;
}

std::string why_denied(const Rights& rights) {
  const std::string gain_rights =
      rights.in_container ? "run recfn as root in a container that has --cap-add=SYS_PTRACE"
      : rights.is_root    ? "give recfn CAP_SYS_PTRACE, which this root lacks"
                          : "use sudo";
  if (rights.yama >= 3) {
    return "Yama forbids all debugging until the next boot (kernel.yama.ptrace_scope is 3). Start "
           "the program with recfn run";
  }
  if (!rights.may_trace_any) {
    if (rights.yama == 2)
      return "Yama lets only administrators debug (kernel.yama.ptrace_scope is 2); " + gain_rights;
    if (!rights.other_user.empty()) {
      return "it belongs to another user, " + rights.other_user + ". Run recfn as that user, or " +
             gain_rights;
    }
    if (rights.other_group) return "it runs under another group. Join that, or " + gain_rights;
    if (rights.not_dumpable) {
      return "it is not dumpable, as happens when a program changes its user or asks for that; " +
             gain_rights;
    }
    if (rights.has_more_capabilities) return "it has capabilities that recfn lacks; " + gain_rights;
    if (rights.yama == 1) {
      return "Yama lets a process be debugged only by its ancestors (kernel.yama.ptrace_scope is "
             "1). Start the program with RECFN=allow_attach, or " +
             gain_rights;
    }
  }
  if (rights.in_other_user_namespace)
    return "it is in another user namespace, as in a container. Run recfn inside that, or on the "
           "host";
  return "a security module such as SELinux or AppArmor forbids debugging it";
}

}  // namespace cli
RECFN_NAMESPACE_END

#include "cli/attach/rights.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

namespace {

using recfn::cli::Rights;

testing::AssertionResult names(const Rights& rights, const char* words) {
  const std::string text = why_denied(rights);
  return testing::AssertionResult(text.find(words) != std::string::npos) << text;
}

TEST(Rights, EachLevelOfYamaGetsItsOwnAdvice) {
  Rights rights;
  rights.yama = 1;
  EXPECT_TRUE(names(rights, "ptrace_scope is 1). Start the program with RECFN=allow_attach"));
  rights.yama = 2;
  EXPECT_TRUE(names(rights, "ptrace_scope is 2); use sudo"));
  rights.yama = 3;
  rights.may_trace_any = true;
  EXPECT_TRUE(names(rights, "ptrace_scope is 3"));
}

TEST(Rights, TheOptInIsNotOfferedWhereItWouldNotHelp) {
  Rights rights;
  rights.yama = 1;
  rights.has_more_capabilities = true;
  EXPECT_TRUE(names(rights, "capabilities"));
  rights.not_dumpable = true;
  EXPECT_TRUE(names(rights, "not dumpable"));
  rights.other_user = "www-data";
  EXPECT_TRUE(names(rights, "another user, www-data"));
  EXPECT_FALSE(names(rights, "allow_attach"));
}

TEST(Rights, RootInAContainerIsToldOfTheCapability) {
  Rights rights;
  rights.is_root = rights.in_container = true;
  rights.other_user = "1000";
  EXPECT_TRUE(names(rights, "--cap-add=SYS_PTRACE"));
}

TEST(Rights, WithAllRightsWhatIsLeftIsANamespaceOrASecurityModule) {
  Rights rights;
  rights.may_trace_any = true;
  rights.other_user = "1000";
  EXPECT_TRUE(names(rights, "SELinux"));
  rights.in_other_user_namespace = true;
  EXPECT_TRUE(names(rights, "user namespace"));
}

TEST(Rights, AProcessDiffersInNothingFromItself) {
  const Rights rights = recfn::cli::rights_over(static_cast<std::uint32_t>(::getpid()));
  EXPECT_EQ(rights.other_user, "");
  EXPECT_FALSE(rights.other_group || rights.not_dumpable || rights.in_other_user_namespace);
}

}  // namespace

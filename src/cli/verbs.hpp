// What each verb is given, once main.cpp has read the command line. A verb returns the exit code,
// and throws for an error.
#pragma once

#include <string>
#include <vector>

#include "cli/options.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {

inline constexpr int exit_regression = 1;
inline constexpr int exit_error = 2;

struct RunRequest {
  Flags flags;
  std::vector<std::string> command;
  std::string wait = "5s";
};

/// For record and top.
struct AttachRequest {
  Flags flags;
  std::string process;
  std::string duration;
  std::string wait = "5s";
  std::string refresh = "1s";
  bool trusts_allocator = false;
};

struct ReportRequest {
  Flags flags;
  std::vector<std::string> files;
};

struct DiffRequest {
  /// Each is a run's file, or a folder of them.
  std::vector<std::string> before;
  std::vector<std::string> after;
  std::vector<std::string> outputs;
  std::string limit = "0";
  std::string margin;
};

struct CompareRequest {
  std::vector<std::string> sides;
  /// For both programs.
  std::vector<std::string> arguments;
  bool commands = false;
  bool one_at_a_time = false;
  std::vector<std::string> outputs;
  std::vector<std::string> prepare;
  std::string filter;
  std::string margin = "0.5%";
  std::string confidence = "95%";
  std::string clock;
  std::string time_limit;
  std::string max_time;
  std::string min_time;
  std::string timeout;
  std::string warmup;
};

/// Takes the words after the program's name, tells of any error, and gives the exit code.
int run_command(std::vector<std::string> words);

int compare_verb(const CompareRequest& request);
int run_verb(const RunRequest& request);
int record_verb(const AttachRequest& request);
int top_verb(const AttachRequest& request);
int report_verb(const ReportRequest& request);
int diff_verb(const DiffRequest& request);

}  // namespace cli
RECFN_NAMESPACE_END

// For tests that fork, which Windows cannot.
#pragma once

#ifndef _WIN32
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

/// Call with what fork() gave. The child exits here, and the parent learns if its checks passed.
inline bool finish_child(pid_t child) {
  if (child == 0) {
    std::fflush(nullptr);
    std::_Exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  return ::waitpid(child, &status, 0) == child && status == 0;
}
#endif

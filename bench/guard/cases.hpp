// What is measured: a subject, and the observers that are in place meanwhile.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace bench {

/// Keeps observers in place until it is destroyed.
using Setting = std::shared_ptr<void>;

struct Side {
  void (*subject)() = nullptr;
  std::function<Setting()> arrange{};
};

struct Case {
  std::string name;
  Side ours;
  /// No subject if libtorch is missing, or has nothing like it.
  Side libtorch{};
  /// The most that ours may cost as a share of libtorch's; 0 if there is no target.
  double target = 0;
  bool on_two_threads = false;
};

const std::vector<Case>& cases();

/// Prints what each case adds to a bare function, and the ratios. Takes this long for a comparison.
void print_ratios(double seconds);

}  // namespace bench

// What the core's tests share: an observer that writes down what it sees, and ways to order
// threads.
#pragma once

#include <recfn/observer.hpp>

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace core_test {

using recfn::Call;
using recfn::Observer;
using recfn::ObserverHandle;

/// Collects words such as "+parse" and "-parse", each after the observer's tag.
class Log {
 public:
  Observer observer(const std::string& tag = "") {
    return Observer([this, tag](const Call& call) { add(tag + "+" + std::string(call.name())); },
                    [this, tag](const Call& call) { add(tag + "-" + std::string(call.name())); });
  }

  void add(const std::string& word) {
    const std::lock_guard<std::mutex> lock(mutex_);
    text_ += (text_.empty() ? "" : " ") + word;
  }

  std::string take() {
    const std::lock_guard<std::mutex> lock(mutex_);
    return std::exchange(text_, "");
  }

 private:
  std::mutex mutex_;
  std::string text_;
};

class Gate {
 public:
  void open() {
    const std::lock_guard<std::mutex> lock(mutex_);
    open_ = true;
    opened_.notify_all();
  }

  void wait() {
    std::unique_lock<std::mutex> lock(mutex_);
    opened_.wait(lock, [this] { return open_; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  bool open_ = false;
};

/// Collects what goes to the error handler.
struct Reports {
  Reports() {
    recfn::set_error_handler([this](std::string_view message) { lines.emplace_back(message); });
  }
  Reports(const Reports&) = delete;
  Reports& operator=(const Reports&) = delete;
  ~Reports() { recfn::set_error_handler(nullptr); }

  std::vector<std::string> lines;
};

template <class Work>
void on_another_thread(Work work) {
  std::thread(std::move(work)).join();
}

inline void leaf() { RECFN_SCOPE("leaf"); }

inline Observer counting(long& starts) {
  return Observer([&starts](const Call&) { ++starts; });
}

/// The message of the exception of this type that `work` throws, or "" if it throws none.
template <class Error, class Work>
std::string message_of(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// A second observer, which takes every call.
inline ObserverHandle add_bystander(bool wanted) {
  return wanted ? recfn::add_global_observer(Observer(nullptr, nullptr)) : ObserverHandle();
}

}  // namespace core_test

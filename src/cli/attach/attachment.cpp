#include "cli/attach/attachment.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <random>
#include <system_error>

#include "base/text.hpp"
#include "cli/attach/proc_files.hpp"
#include "cli/terminal.hpp"
#include "formats/table/grid.hpp"
#include "model/merging.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

using namespace std::chrono_literals;
using runtime::Hindrance;
using runtime::Mailbox;
using runtime::Order;
using runtime::Reply;
using SteadyClock = std::chrono::steady_clock;

// For a program that was started a moment ago.
constexpr auto time_to_load_recfn = 1s;
constexpr auto time_to_reply = 60s;
constexpr std::uint64_t largest_piece = std::uint64_t{1} << 30;
constexpr std::uint64_t top_byte_of_epoch = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 7 : 0;

volatile std::sig_atomic_t asked_to_stop = 0;

// Answers mostly come at once, so it looks often at first.
void pause_after(SteadyClock::time_point began) {
  std::this_thread::sleep_for(
      std::clamp<SteadyClock::duration>((SteadyClock::now() - began) / 8, 100us, 2ms));
}

}  // namespace

void catch_requests_to_stop() {
  struct sigaction action {};
  action.sa_handler = [](int) { asked_to_stop = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    ::sigaction(signal, nullptr, &before);
    // As under nohup. A script's background job ignores SIGINT without having asked for it.
    if (before.sa_handler != SIG_IGN || signal == SIGINT) ::sigaction(signal, &action, nullptr);
  }
}

bool was_asked_to_stop() { return asked_to_stop != 0; }

Received::Received() {
  if (!file_->adopt(::memfd_create("recfn", MFD_CLOEXEC)))
    throw std::system_error(errno, std::generic_category(), "cannot hold the results");
}

void Received::append(const std::vector<char>& bytes) const {
  if (::write(file_->get(), bytes.data(), bytes.size()) != static_cast<ssize_t>(bytes.size()))
    throw std::system_error(errno, std::generic_category(), "cannot hold the results");
}

std::variant<Trace, Summary> Received::load() const {
  return recfn::load("/proc/self/fd/" + std::to_string(file_->get()));
}

template <class Value>
Value Attachment::get(std::uint64_t address) const {
  Value value{};
  if (!memory_->read(address, &value, sizeof value)) throw Detached(label_ + " has ended", true);
  return value;
}

template <class Value>
void Attachment::set(std::uint64_t address, const Value& value) const {
  if (!memory_->write(address, &value, sizeof value)) throw Detached(label_ + " has ended", true);
}

Attachment::Attachment(const AttachPlan& plan) : label_("process " + std::to_string(plan.process)) {
  char terminated[sizeof(Mailbox::options)] = {};
  if (plan.options.copy(terminated, sizeof terminated) == sizeof terminated) {
    throw std::invalid_argument("the flags are too long: they may take " +
                                std::to_string(sizeof terminated - 1) + " bytes");
  }
  try {
    find_mailboxes(plan);
    wait_for_answer(plan.wait);
    // It has inherited those of a guard's thread, which may be a real-time one on a CPU of its own.
    memory_->schedule_plainly("recfn-attach");
    heartbeat_ = std::thread([this] { beat_until_leaving(); });
    order_number_ = get<std::uint8_t>(mailbox_ + offsetof(Mailbox, replied_number));
    set(mailbox_ + offsetof(Mailbox, options), terminated);
    order(Order::start);
  } catch (const std::exception& error) {
    leave();
    const auto* detached = dynamic_cast<const Detached*>(&error);
    throw std::runtime_error("cannot attach to " + label_ + ": " +
                             (detached && detached->host_is_gone ? "it has ended" : error.what()));
  }
}

void Attachment::find_mailboxes(const AttachPlan& plan) {
  const std::uint32_t process = plan.process;
  std::vector<ProcessMemory::Published> found;
  for (const auto began = SteadyClock::now();; std::this_thread::sleep_for(5ms)) {
    const std::string name = status_field(proc_folder(process), "Name");
    if (!name.empty()) label_ = model::process_label(base::printable(name), process);
    memory_.emplace(process);
    for (const ProcessMemory::Published& each : memory_->published_addresses()) {
      std::uint64_t own = 0;
      const bool is_new = found.empty() || found.back().address != each.address;
      if (is_new && memory_->read(each.address, &own, sizeof own) && own == each.address)
        found.push_back(each);
    }
    if (!found.empty()) break;
    if (SteadyClock::now() - began < time_to_load_recfn && !was_asked_to_stop()) continue;
    throw std::runtime_error(memory_->has_module_named("/librecfn.so")
                                 ? "its recfn library is too old to attach to; update the library"
                                 : "it has not loaded recfn, so it has no guards");
  }
  for (const ProcessMemory::Published& each : found) {
    if (get<std::uint32_t>(each.address + offsetof(Mailbox, version)) != Mailbox::this_version) {
      throw std::runtime_error("the recfn in " + each.module +
                               " is from another release; use the recfn command of that release");
    }
    if (get<std::uint8_t>(each.address + offsetof(Mailbox, refuses)) != 0)
      throw std::runtime_error("it has opted out with RECFN_IGNORE_ENVIRONMENT()");
    if (get<std::uint8_t>(each.address + offsetof(Mailbox, has_own_allocator)) != 0 &&
        memory_->has_one_thread() && !plan.trusts_allocator) {
      throw std::runtime_error(
          "it has one thread and its own malloc or operator new, which recfn would call from a "
          "second thread. If that is safe, add --thread-safe-allocator");
    }
  }
  if (!memory_->lock()) throw std::runtime_error("another recfn record or top is attached to it");
  mailboxes_ = std::move(found);
}

void Attachment::wait_for_answer(std::chrono::nanoseconds wait) {
  std::random_device random;
  token_ = std::uint64_t{random()} << 32 | random() | 1;
  const auto own_id = static_cast<std::uint32_t>(memory_->shares_process_ids() ? ::getpid() : 0);
  for (const auto& [address, module] : mailboxes_) {
    set(address + offsetof(Mailbox, hindrance), Hindrance::none);
    set(address + offsetof(Mailbox, tool_process), own_id);
    set(address + offsetof(Mailbox, token), token_);
  }

  const Progress progress("Waiting for " + label_ + " to run a guard");
  Hindrance hindrance = Hindrance::none;
  for (const auto began = SteadyClock::now();; pause_after(began)) {
    for (const auto& [address, module] : mailboxes_) {
      if (get<std::uint64_t>(address + offsetof(Mailbox, answered_token)) == token_) {
        mailbox_ = address;
        break;
      }
      hindrance = std::max(hindrance, get<Hindrance>(address + offsetof(Mailbox, hindrance)));
      // A guard may take the first mark off again before the second is there.
      for (const std::uint64_t which : {0U, 1U, 0U}) {
        const auto epoch =
            get<std::uint64_t>(address + offsetof(Mailbox, epoch_addresses) + 8 * which);
        set(epoch + top_byte_of_epoch, get<std::uint8_t>(address + offsetof(Mailbox, epoch_mark)));
      }
    }
    if (mailbox_ != 0) break;
    if (was_asked_to_stop() || SteadyClock::now() - began > wait)
      throw std::runtime_error(why_no_answer(SteadyClock::now() - began, hindrance));
  }
  for (const auto& [address, module] : mailboxes_) {
    if (address != mailbox_) {
      set(address + offsetof(Mailbox, token), std::uint64_t{0});
    } else if (mailboxes_.size() > 1) {
      tell(label_ + " has several copies of recfn; this shows the guards that use " + module);
    }
  }
}

std::string Attachment::why_no_answer(std::chrono::nanoseconds wait, Hindrance hindrance) const {
  const std::string time = formats::readable_time(wait);
  if (memory_->is_stopped()) return "it is stopped, by a signal or a debugger";
  switch (hindrance) {
    case Hindrance::none:
      return "it ran no guard in " + time +
             ". If it is idle, give it some work or a longer --wait. If it is stuck, use a "
             "debugger, or start it with RECFN=slow=TIME";
    case Hindrance::thread_is_unobserved:
      return "for " + time + " it ran guards only on threads that have turned them off";
    case Hindrance::no_thread:
      return "it cannot start a thread; see its limits on processes and memory";
    default:
      return "for " + time +
             " it ran guards only in its allocator or in signal handlers, where no thread can be "
             "started safely. Start it with recfn run";
  }
}

void Attachment::check_serving() const {
  if (get<std::uint8_t>(mailbox_ + offsetof(Mailbox, is_serving)) != 0 &&
      get<std::uint64_t>(mailbox_ + offsetof(Mailbox, answered_token)) == token_) {
    return;
  }
  throw Detached(
      label_ + " stopped recording, since this command was suspended or another one attached",
      false);
}

bool Attachment::host_is_exiting() const {
  check_serving();
  return get<std::uint8_t>(mailbox_ + offsetof(Mailbox, is_exiting)) != 0;
}

Received Attachment::order(Order order) {
  Received received;
  for (std::vector<char> bytes;; order = Order::send_next_piece) {
    check_serving();
    set(mailbox_ + offsetof(Mailbox, order), order);
    set(mailbox_ + offsetof(Mailbox, order_number), ++order_number_);
    wait_for_reply();
    const auto reply = get<Reply>(mailbox_ + offsetof(Mailbox, reply));
    if (reply == Reply::done) return received;
    const auto size = get<std::uint64_t>(mailbox_ + offsetof(Mailbox, reply_size));
    const auto address = get<std::uint64_t>(mailbox_ + offsetof(Mailbox, reply_address));
    bytes.resize(std::min(size, largest_piece));
    const bool is_whole = size == bytes.size() && memory_->read(address, bytes.data(), size);
    check_serving();
    if (!is_whole) throw std::runtime_error("cannot read the reply of " + label_);
    if (reply != Reply::piece) {
      const std::string refusal(bytes.begin(), bytes.end());
      throw std::runtime_error(refusal.substr(refusal.rfind("recfn: ", 0) == 0 ? 7 : 0));
    }
    received.append(bytes);
  }
}

void Attachment::wait_for_reply() const {
  for (const auto began = SteadyClock::now();
       get<std::uint8_t>(mailbox_ + offsetof(Mailbox, replied_number)) != order_number_;
       pause_after(began)) {
    check_serving();
    const auto waited = SteadyClock::now() - began;
    if (waited > runtime::attach_patience && memory_->is_stopped())
      throw Detached(label_ + " is stopped, by a signal or a debugger", false);
    if (waited > time_to_reply) throw Detached(label_ + " does not reply", false);
  }
}

// On a thread of its own, since the command may be held up by its output.
void Attachment::beat_until_leaving() {
  std::unique_lock<std::mutex> lock(lock_);
  for (std::uint8_t beat = 1; !leaving_changed_.wait_for(lock, 100ms, [&] { return is_leaving_; });
       ++beat) {
    memory_->write(mailbox_ + offsetof(Mailbox, heartbeat), &beat, 1);
  }
}

void Attachment::leave() noexcept {
  {
    const std::lock_guard<std::mutex> lock(lock_);
    is_leaving_ = true;
  }
  leaving_changed_.notify_one();
  if (heartbeat_.joinable()) heartbeat_.join();
  try {
    for (const auto& [address, module] : mailboxes_) {
      if (get<std::uint64_t>(address + offsetof(Mailbox, token)) == token_)
        set(address + offsetof(Mailbox, token), std::uint64_t{0});
    }
    // So that the host's observers are gone when the command has ended.
    for (const auto began = SteadyClock::now();
         mailbox_ != 0 && SteadyClock::now() - began < runtime::attach_patience;
         pause_after(began)) {
      check_serving();
    }
  } catch (const Detached&) {
    return;
  }
}

}  // namespace cli
RECFN_NAMESPACE_END

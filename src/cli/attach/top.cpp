// `recfn top`: shows what a running process's scopes did in each interval.
#include <algorithm>

#include "cli/attach/attachment.hpp"
#include "cli/attach/flags.hpp"
#include "cli/attach/screen.hpp"
#include "cli/attach/top_view.hpp"
#include "cli/terminal.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

using namespace std::chrono_literals;

// Shows the view, and takes keys, for a moment. False if one asks to quit.
bool show_for(std::chrono::nanoseconds time, TopView& view, std::optional<Screen>& screen) {
  if (!screen) return std::this_thread::sleep_for(time), true;
  const Screen::Size size = screen->size();
  screen->show(view.as_screen(size.columns, size.lines, wants_color(stdout)));
  const std::vector<std::string> keys =
      screen->wait_for_keys(std::chrono::ceil<std::chrono::milliseconds>(time));
  return std::all_of(keys.begin(), keys.end(),
                     [&](const std::string& key) { return view.press(key); });
}

void watch(Attachment& host, const AttachPlan& plan, std::chrono::steady_clock::time_point end,
           TopView& view) {
  const auto now = std::chrono::steady_clock::now;
  std::optional<Screen> screen;
  if (is_terminal(stdout)) screen.emplace();
  for (auto due = now(); due < end;) {
    // No last interval is so short that it says nothing.
    due = std::max(due, now() - plan.refresh / 2) + plan.refresh;
    if (end - due < plan.refresh / 2) due = end;
    bool is_exiting = false;
    while (now() < due && !(is_exiting = host.host_is_exiting())) {
      const auto moment = std::clamp<std::chrono::nanoseconds>(due - now(), 0ms, 100ms);
      if (!show_for(moment, view, screen) || was_asked_to_stop()) return;
    }
    view.update(std::get<Summary>(host.order(runtime::Order::send_interval).load()));
    if (!screen) print_text(stdout, view.as_text());
    if (is_exiting) throw Detached(host.label() + " has ended", true);
  }
}

}  // namespace

int top_verb(const AttachRequest& request) {
  const AttachPlan plan = plan_of(request);
  if (!plan.settings.needs_statistics())
    throw std::invalid_argument("top cannot group by thread or inputs; recfn record can");
  catch_requests_to_stop();
  std::optional<Attachment> host(std::in_place, plan);
  TopView view(host->label(), plan.settings.table);
  const auto end = std::chrono::steady_clock::now() + plan.duration;
  for (;;) {
    try {
      watch(*host, plan, end, view);
      return 0;
    } catch (const Detached& detached) {
      if (detached.host_is_gone) return tell(detached.what()), 0;
    }
    // As after Ctrl-Z.
    host.emplace(plan);
  }
}

}  // namespace cli
RECFN_NAMESPACE_END

// A program that links recfn, and loads and unloads plugins that link it too.
#include <recfn/observer.hpp>

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "support/plugin.hpp"

namespace {

using process::Plugin;

void host_work() { RECFN_SCOPE("host"); }

void a_program_and_two_local_plugins_share_one_registry() {
  const Plugin one("./plugin_one.so");
  const Plugin two("./plugin_two.so");
  std::string seen;
  const auto handle = recfn::add_global_observer(
      recfn::Observer([&](const recfn::Call& call) { seen.append(call.name()) += ' '; }));

  CHECK_THAT(one.count_scopes(two.work), ==, 1);
  CHECK_THAT(two.count_scopes(one.work), ==, 1);
  CHECK_THAT(one.count_scopes(host_work), ==, 1);
  CHECK(seen == "two one host ");

  const recfn::EnabledGuard off(false);
  CHECK_THAT(one.count_scopes(two.work), ==, 0);
}

void names_outlive_their_plugin() {
  std::uint32_t site = 0;
  const auto handle = recfn::add_global_observer(
      recfn::Observer([&](const recfn::Call& call) { site = call.site_id(); }));
  const auto site_in = [&](const char* path) {
    Plugin plugin(path);
    plugin.work();
    plugin.unload();
    return site;
  };
  const std::uint32_t one = site_in("./plugin_one.so");
  const std::uint32_t two = site_in("./plugin_two.so");

  CHECK(recfn::site_info(one).name == "one");
  CHECK(recfn::site_info(one).category == "one category");
  CHECK(recfn::site_info(one).location.function == "plugin_work");
  CHECK(recfn::site_info(one).location.file.find("plugin.cpp") != std::string_view::npos);
  CHECK(recfn::site_info(two).name == "two");
  CHECK_THAT(site_in("./plugin_one.so"), ==, one);  // Reloading uses up no ids.
}

void a_plugin_can_go_once_its_observer_is_removed() {
  static recfn::AsyncRecordFunction still_open;
  Plugin plugin("./plugin_one.so");
  CHECK_THAT(plugin.count_scopes([] { still_open = RECFN_BEGIN_ASYNC("open"); }), ==, 1);
  plugin.unload();
  still_open.end();
  CHECK_THAT(Plugin("./plugin_two.so").count_scopes(host_work), ==, 1);
}

void a_plugin_of_the_first_release_is_named_once() {
#if defined(RECFN_POSIX_ONLY)
  std::puts("skipped: the first release ran only on Linux");
#elif defined(__SANITIZE_THREAD__)
  // It has a thread of its own, and recfn does not ask the loader in a child of several threads.
  std::puts("skipped under ThreadSanitizer");
#else
  std::vector<std::string> lines;
  recfn::set_error_handler([&](std::string_view line) { lines.emplace_back(line); });
  const auto observe = [] { recfn::add_global_observer(recfn::Observer(nullptr)).remove(); };
  const Plugin current("./plugin_one.so");
  observe();
  CHECK(lines.empty());
  CHECK(::dlopen("./older_plugin.so", RTLD_NOW | RTLD_LOCAL) != nullptr);
  observe();
  const Plugin later("./plugin_two.so");
  observe();
  CHECK(lines.size() == 1 && lines[0].find("older_plugin.so was built with recfn 1.0") == 2);
#endif
}

}  // namespace

int main(int argc, char** argv) {
  return process::run_cases(
      argc, argv,
      {CASE(a_program_and_two_local_plugins_share_one_registry), CASE(names_outlive_their_plugin),
       CASE(a_plugin_can_go_once_its_observer_is_removed),
       CASE(a_plugin_of_the_first_release_is_named_once)});
}

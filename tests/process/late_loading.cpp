// A program that does not link recfn, so that the library first arrives with a plugin.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>
#include <thread>

#include "support/plugin.hpp"

namespace {

using process::Plugin;

void two_local_plugins_share_one_registry() {
  const Plugin one("./plugin_one.so");
  const Plugin two("./plugin_two.so");
  CHECK_THAT(one.count_scopes(two.work), ==, 1);
  CHECK_THAT(two.count_scopes(one.work), ==, 1);
}

void a_thread_exits_and_the_process_forks_after_the_last_plugin_has_gone() {
  process::Semaphore observed;
  process::Semaphore unloaded;
  Plugin plugin("./plugin_one.so");
  std::thread thread([&] {
    CHECK_THAT(plugin.count_scopes(plugin.work), ==, 1);
    observed.post();
    unloaded.wait();
  });
  observed.wait();
  plugin.unload();
  unloaded.post();
  thread.join();
  CHECK_THAT(process::in_child([] {}), ==, 0);
}

// Each copy is a library of its own to the loader, and takes 8 bytes of static TLS.
bool load_copy_of_filler(int number) {
  const std::string path = "./tls_filler_" + std::to_string(number) + ".so";
  std::ofstream(path) << std::ifstream("./tls_filler.so").rdbuf();
  const bool loaded = ::dlopen(path.c_str(), RTLD_NOW) != nullptr;
  std::remove(path.c_str());
  return loaded;
}

void the_library_loads_after_the_static_tls_surplus_is_used_up() {
  for (int copies = 0; load_copy_of_filler(copies); ++copies) CHECK_THAT(copies, <, 10'000);
  CHECK(std::strstr(::dlerror(), "static TLS") != nullptr);

  const Plugin plugin("./plugin_one.so");
  CHECK(!plugin.find<bool()>("plugin_reaches_ticket")());
  const auto observe = [&] {
    CHECK_THAT(plugin.count_scopes(plugin.work), ==, 1);
    CHECK_THAT(std::abs(plugin.find<int(double)>("plugin_count_samples")(0.01) - 1000), <, 140);
  };
  observe();
  std::thread(observe).join();
}

}  // namespace

int main(int argc, char** argv) {
  CHECK(::dlopen("librecfn.so.2", RTLD_NOW | RTLD_NOLOAD) == nullptr);
  return process::run_cases(
      argc, argv,
      {CASE(two_local_plugins_share_one_registry),
       CASE(a_thread_exits_and_the_process_forks_after_the_last_plugin_has_gone),
       CASE(the_library_loads_after_the_static_tls_surplus_is_used_up)});
}

// A sampled, filtered observer with typed state, and its orderly removal.
#include <recfn/observer.hpp>

#include <chrono>
#include <iostream>
#include <mutex>
#include <string>

using Clock = std::chrono::steady_clock;

struct Query {
  Clock::time_point began;
  std::string table;
};

int main() {
  std::mutex mutex;
  double queries = 0;

  recfn::ObserverHandle handle = recfn::add_global_observer(
      recfn::Observer(
          [](const recfn::Call& call) {
            const recfn::Value* table = call.inputs().find("table");
            return Query{Clock::now(), std::string(table ? table->as_string() : "")};
          },
          [&](const recfn::Call& call, const Query& query) {
            const std::lock_guard<std::mutex> lock(mutex);
            queries += call.weight();
            if (Clock::now() - query.began > std::chrono::milliseconds(100)) {
              std::cout << "slow query on " << query.table << '\n';
            }
          })
          .sampling(0.01)
          .needs_inputs()
          .categories({"db"})
          .names("query*"));

  for (int i = 0; i < 100'000; ++i) {
    RECFN_SCOPE_IN("db", "query users", "table", "users");
    RECFN_SCOPE("format");
  }

  if (!handle.drain(std::chrono::seconds(1))) std::cout << "some queries are still running\n";
  handle.remove();
  std::cout << "about " << static_cast<long>(queries) << " of 100000 queries\n";
}

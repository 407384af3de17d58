#include "database.hpp"

#include <sqlite3.h>

#include <recfn/record_function.hpp>

#include <stdexcept>

namespace shop {

Database::Database() : connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI;
  const int result = sqlite3_open_v2("file:/shop?vfs=memdb", &opened, flags, nullptr);
  connection_.reset(opened);
  check(result == SQLITE_OK);
  // The pages are in memory already, so each thread need not grow a 2 MB cache of them.
  check(sqlite3_exec(opened, "PRAGMA cache_size = 16", nullptr, nullptr, nullptr) == SQLITE_OK);
}

void Database::fill() {
  // The index finds a customer's orders, but does not sort them: the fault that the manual hunts.
  constexpr const char* script = R"(
      CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, cents INTEGER);
      WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers LIMIT 110000)
        INSERT INTO orders
        SELECT n, CASE WHEN n < 10000 THEN 1 + n % 1000 ELSE 0 END, 'item ' || (n % 977), 100 + n
        FROM numbers;
      CREATE INDEX orders_by_customer ON orders(customer);)";
  check(sqlite3_exec(connection_.get(), script, nullptr, nullptr, nullptr) == SQLITE_OK);
}

std::vector<Order> Database::dearest_orders(std::int64_t customer, int count) {
  RECFN_SCOPE_IN("db", "dearest orders", "customer", customer);
  constexpr const char* query =
      "SELECT id, item, cents FROM orders WHERE customer = ? ORDER BY cents DESC LIMIT ?";

  recfn::RecordFunction preparing = RECFN_BEGIN_IN("db", "prepare");
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), query, -1, &prepared, nullptr) == SQLITE_OK);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  sqlite3_bind_int64(prepared, 1, customer);
  sqlite3_bind_int(prepared, 2, count);
  preparing.end();

  std::vector<Order> orders;
  for (;;) {
    RECFN_SCOPE_IN("db", "step");
    const int result = sqlite3_step(prepared);
    if (result == SQLITE_DONE) return orders;
    check(result == SQLITE_ROW);
    const auto* item = reinterpret_cast<const char*>(sqlite3_column_text(prepared, 1));
    check(item != nullptr);
    orders.push_back({sqlite3_column_int64(prepared, 0), item, sqlite3_column_int64(prepared, 2)});
  }
}

void Database::check(bool succeeded) const {
  if (!succeeded) throw std::runtime_error(sqlite3_errmsg(connection_.get()));
}

}  // namespace shop

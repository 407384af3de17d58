// The shop's orders, in an SQLite database in memory.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

struct sqlite3;

namespace shop {

struct Order {
  std::int64_t id = 0;
  std::string item;
  std::int64_t cents = 0;
};

/// A connection, for one thread. All share one database, which lasts while any is open. Failures
/// throw std::runtime_error.
class Database {
 public:
  Database();

  /// Gives customers 1 to 1000 ten orders each, and customer 0, a wholesaler, 100,000.
  void fill();

  std::vector<Order> dearest_orders(std::int64_t customer, int count);

 private:
  void check(bool succeeded) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace shop

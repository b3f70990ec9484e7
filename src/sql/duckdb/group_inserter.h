#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "io/duckdb/database.h"
#include "sql/duckdb/held_rows.h"

namespace lade::duck {

// What DuckDB stores and compresses together.
inline constexpr int64_t kRowGroupRows = 60 * kVectorSize;

// Inserts in order, with a thread for each row group. DuckDB keeps order on several threads only for sources that
// number their parts, which its appender and a table function in C do not. A sort does, in parts of one row group. So
// the statement sorts row numbers, and a function gives the row for each.
class GroupInserter {
 public:
  // For the session's current transaction.
  GroupInserter(Session& session, std::string target, std::vector<LogicalType> types, std::shared_ptr<HeldRows> held);

  void Take(int64_t count);

 private:
  Session& session_;
  std::string target_;
  std::string function_;
  std::shared_ptr<HeldRows> held_;
};

}  // namespace lade::duck

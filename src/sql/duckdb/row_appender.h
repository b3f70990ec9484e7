#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/duckdb/database.h"
#include "sql/duckdb/held_rows.h"

namespace lade::duck {

// Inserts on one thread, through DuckDB's appender, which gathers copies of the rows.
class RowAppender {
 public:
  RowAppender(Session& session, const std::string& target, std::vector<LogicalType> types);
  ~RowAppender();
  RowAppender(const RowAppender&) = delete;
  RowAppender& operator=(const RowAppender&) = delete;

  void TakeAll(HeldRows& held);
  void Flush();

 private:
  void Check(State state) const;

  size_t columns_;
  Owned<Appender, &Api::appender_destroy> appender_;
  OwnedChunk chunk_;
  int64_t gathered_bytes_ = 0;
};

}  // namespace lade::duck

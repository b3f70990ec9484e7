#pragma once

#include <cstdint>
#include <deque>
#include <span>

#include "io/duckdb/c_api.h"
#include "model/plan.h"

namespace lade::duck {

// Rows that wait for DuckDB, numbered from 0 whatever blocks they came in.
class HeldRows {
 public:
  void Add(FittedTable block, int64_t bytes);
  // Forgets the first rows, and numbers the rest from 0 again.
  void Drop(int64_t count);

  int64_t rows() const { return end_ - start_; }
  // A block that is partly dropped counts in part.
  int64_t bytes() const;

  // Puts rows into one vector for each column, from `at` on. Their strings last until the rows are dropped. Safe to
  // call from several threads.
  void Fill(int64_t first, int64_t count, std::span<const Vector> vectors, int64_t at) const;

 private:
  // Places count from the first row that was ever added.
  struct Block {
    FittedTable table;
    int64_t bytes;
    int64_t end;
  };

  std::deque<Block> blocks_;
  int64_t start_ = 0;
  int64_t end_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace lade::duck

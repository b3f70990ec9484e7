#include "sql/duckdb/held_rows.h"

#include <algorithm>
#include <utility>

#include "io/duckdb/vectors.h"

namespace lade::duck {

void HeldRows::Add(FittedTable block, int64_t bytes) {
  if (block.rows == 0) return;
  end_ += block.rows;
  bytes_ += bytes;
  blocks_.push_back({std::move(block), bytes, end_});
}

void HeldRows::Drop(int64_t count) {
  start_ += count;
  for (; !blocks_.empty() && blocks_.front().end <= start_; blocks_.pop_front()) bytes_ -= blocks_.front().bytes;
}

int64_t HeldRows::bytes() const {
  if (blocks_.empty()) return 0;
  const Block& first = blocks_.front();
  return bytes_ - first.bytes + (first.bytes * (first.end - start_) / first.table.rows);
}

void HeldRows::Fill(int64_t first, int64_t count, std::span<const Vector> vectors, int64_t at) const {
  int64_t place = start_ + first;
  const int64_t end = place + count;
  for (auto block = std::ranges::upper_bound(blocks_, place, {}, &Block::end); place < end; ++block) {
    const int64_t offset = place - (block->end - block->table.rows);
    const int64_t rows = std::min(end, block->end) - place;
    for (size_t i = 0; i < vectors.size(); ++i) {
      FillVector(block->table.columns[i], offset, rows, Strings::kBorrow, vectors[i], at);
    }
    place += rows;
    at += rows;
  }
}

}  // namespace lade::duck

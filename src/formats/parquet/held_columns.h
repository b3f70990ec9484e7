#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "io/scratch.h"

namespace lade {

// Takes rows batch by batch, and gives them back column by column. What passes `memory_bytes` waits on disk.
class HeldColumns {
 public:
  HeldColumns(arrow::FieldVector fields, int64_t memory_bytes);

  // `bytes` is the size of their values.
  void Add(const arrow::RecordBatch& rows, int64_t bytes);
  // With more rows, a few very large columns would take too much memory to give back.
  bool is_full() const { return is_full_; }
  // Call it once, after at least one row.
  void Drain(const std::function<void(const arrow::Array& column)>& take);

 private:
  // Neighbouring columns, which go to disk and come back together.
  struct Band {
    std::shared_ptr<arrow::Schema> schema;
    std::vector<arrow::ArrayVector> in_memory;  // By column.
    std::vector<Scratch::Extent> on_disk;       // Its rows come before those in memory.
    int64_t bytes_on_disk = 0;
  };

  void Spill();
  arrow::ArrayVector TakeColumns(Band& band) const;

  int64_t most_memory_bytes_;
  int64_t memory_bytes_ = 0;
  bool is_full_ = false;
  std::vector<Band> bands_;
  Scratch scratch_;
};

}  // namespace lade

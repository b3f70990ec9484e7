#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "io/scratch.h"

namespace lade {

// Takes rows batch by batch, and gives them back in bands of neighbouring columns. What passes `memory_bytes` waits on
// disk.
class HeldColumns {
 public:
  HeldColumns(arrow::FieldVector fields, int64_t memory_bytes);

  // `bytes` is the size of their values.
  void Add(const arrow::RecordBatch& rows, int64_t bytes);
  // With more rows, a few very large columns would take too much memory to give back.
  bool is_full() const { return is_full_; }
  bool has_spilled() const { return scratch_.size() > 0; }
  int64_t rows() const { return rows_; }
  size_t bands() const { return bands_.size(); }

  struct Taken {
    size_t first_column;
    std::shared_ptr<arrow::RecordBatch> columns;
  };
  // Once for each band, after at least one Add. Threads may take different bands at once.
  Taken Take(size_t number);

 private:
  struct Band {
    std::shared_ptr<arrow::Schema> schema;
    std::vector<arrow::ArrayVector> in_memory;  // By column.
    std::vector<Scratch::Extent> on_disk;       // Its rows come before those in memory.
    int64_t bytes_on_disk = 0;

    // Takes away what is in memory.
    std::shared_ptr<arrow::RecordBatch> Join();
  };

  void Spill();

  int64_t most_memory_bytes_;
  int64_t memory_bytes_ = 0;
  int64_t rows_ = 0;
  bool is_full_ = false;
  std::vector<Band> bands_;
  Scratch scratch_;
};

}  // namespace lade

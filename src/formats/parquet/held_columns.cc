#include "formats/parquet/held_columns.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/arrow_status.h"
#include "io/scratch_batches.h"

namespace lade {
namespace {

constexpr size_t kBandColumns = 8;
constexpr int64_t kMostBandBytes = int64_t{16} << 20U;
// What Arrow's objects for one array take, beside its values.
constexpr int64_t kBytesPerArray = 512;

arrow::ArrayVector Joined(std::vector<arrow::ArrayVector>& columns) {
  arrow::ArrayVector joined;
  for (arrow::ArrayVector& pieces : columns) joined.push_back(Unwrap(arrow::Concatenate(std::exchange(pieces, {}))));
  return joined;
}

}  // namespace

HeldColumns::HeldColumns(arrow::FieldVector fields, int64_t memory_bytes) : most_memory_bytes_(memory_bytes) {
  for (std::span rest(fields); !rest.empty();) {
    const auto band = rest.first(std::min(kBandColumns, rest.size()));
    bands_.push_back(
        {arrow::schema(arrow::FieldVector(band.begin(), band.end())), std::vector<arrow::ArrayVector>(band.size())});
    rest = rest.subspan(band.size());
  }
}

void HeldColumns::Add(const arrow::RecordBatch& rows, int64_t bytes) {
  const arrow::ArrayVector& columns = rows.columns();
  for (size_t i = 0; i < columns.size(); ++i) {
    bands_[i / kBandColumns].in_memory[i % kBandColumns].push_back(columns[i]);
  }
  rows_ += rows.num_rows();
  memory_bytes_ += bytes + (kBytesPerArray * rows.num_columns());
  if (memory_bytes_ >= most_memory_bytes_) Spill();
}

void HeldColumns::Spill() {
  for (Band& band : bands_) {
    const arrow::ArrayVector columns = Joined(band.in_memory);
    band.on_disk.push_back(
        AppendBatch(scratch_, *arrow::RecordBatch::Make(band.schema, columns[0]->length(), columns)));
    band.bytes_on_disk += band.on_disk.back().bytes;
    is_full_ = is_full_ || band.bytes_on_disk >= kMostBandBytes;
  }
  memory_bytes_ = 0;
}

HeldColumns::Taken HeldColumns::Take(size_t number) {
  Band& band = bands_[number];
  for (size_t run = 0; run < band.on_disk.size(); ++run) {
    const arrow::ArrayVector columns = ReadBatch(scratch_, band.on_disk[run])->columns();
    for (size_t i = 0; i < columns.size(); ++i) {
      band.in_memory[i].insert(band.in_memory[i].begin() + static_cast<ptrdiff_t>(run), columns[i]);
    }
  }
  return {number * kBandColumns, arrow::RecordBatch::Make(band.schema, rows_, Joined(band.in_memory))};
}

}  // namespace lade

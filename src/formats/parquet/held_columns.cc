#include "formats/parquet/held_columns.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <span>

#include "base/arrow_size.h"
#include "base/arrow_status.h"
#include "base/ordered_map.h"
#include "io/scratch_batches.h"

namespace lade {
namespace {

constexpr size_t kBandColumns = 8;
constexpr int64_t kMostBandBytes = int64_t{16} << 20U;

}  // namespace

std::shared_ptr<arrow::RecordBatch> HeldColumns::Band::Join() {
  arrow::ArrayVector joined;
  for (arrow::ArrayVector& pieces : in_memory) {
    joined.push_back(Unwrap(arrow::Concatenate(pieces)));
    pieces.clear();
  }
  return arrow::RecordBatch::Make(schema, joined[0]->length(), joined);
}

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
  const auto pack = [this](size_t band, size_t) { return BufferOfBatch(*bands_[band].Join()); };
  OrderedMap<size_t, std::shared_ptr<arrow::Buffer>> packed(CountTo(bands_.size()), pack, UsableCores());
  for (size_t number = 0; const auto bytes = packed.Next(); ++number) {
    Band& band = bands_[number];
    band.on_disk.push_back(scratch_.Append(std::string_view(**bytes)));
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
  return {number * kBandColumns, band.Join()};
}

}  // namespace lade

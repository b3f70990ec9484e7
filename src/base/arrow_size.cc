#include "base/arrow_size.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

namespace lade {
namespace {

// Arrow's own count builds arrays of ranges, which for a wide table costs more than its values.
int64_t BytesOf(const arrow::ArrayData& column) {
  const arrow::Type::type type = column.type->id();
  if (column.length == 0) return 0;
  if (arrow::is_primitive(type) || arrow::is_fixed_size_binary(type)) {
    return arrow::bit_util::BytesForBits(column.length * column.type->bit_width());
  }
  if (arrow::is_binary_like(type)) {
    const auto* offsets = column.GetValues<int32_t>(1);
    return (column.length * int64_t{sizeof *offsets}) + offsets[column.length] - offsets[0];
  }
  return arrow::util::ReferencedBufferSize(column).ValueOr(arrow::util::TotalBufferSize(column));
}

}  // namespace

int64_t BytesOfRows(const arrow::RecordBatch& rows) {
  int64_t bytes = 0;
  for (const std::shared_ptr<arrow::ArrayData>& column : rows.column_data()) bytes += BytesOf(*column);
  return bytes;
}

}  // namespace lade

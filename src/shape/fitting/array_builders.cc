#include "shape/fitting/array_builders.h"

#include <arrow/array/util.h>

namespace lade {
namespace {

std::shared_ptr<arrow::Buffer> AllocateStringBytes(size_t bytes) {
  if (bytes > INT32_MAX) throw Error({}, "one column of one block of records is over 2 GiB", "split the large values");
  return Unwrap(arrow::AllocateBuffer(static_cast<int64_t>(bytes)));
}

std::shared_ptr<arrow::Buffer> AllocateOffsets(size_t rows) {
  return Unwrap(arrow::AllocateBuffer(static_cast<int64_t>((rows + 1) * sizeof(int32_t))));
}

}  // namespace

TypedArray StringsFrom(std::span<const Cell> cells, const Type& type) {
  size_t total = 0;
  for (const Cell& cell : cells) total += cell.size;
  const auto bytes = AllocateStringBytes(total);
  const auto offsets = AllocateOffsets(cells.size());
  auto* offset = offsets->mutable_data_as<int32_t>();
  uint8_t* out = bytes->mutable_data();
  Validity validity(cells.size());
  size_t used = 0;
  for (size_t row = 0; row < cells.size(); ++row) {
    const Cell cell = cells[row];
    offset[row] = static_cast<int32_t>(used);
    if (!cell.HasValue()) {
      validity.SetNull(row);
    } else if (cell.size > 0) {
      std::memcpy(out + used, cell.data, cell.size);
      used += cell.size;
    }
  }
  offset[cells.size()] = static_cast<int32_t>(used);
  return validity.Finish(type, offsets, arrow::SliceBuffer(bytes, 0, static_cast<int64_t>(used)));
}

TypedArray RepeatString(std::string_view text, size_t rows) {
  const size_t total = text.size() * rows;
  const auto bytes = AllocateStringBytes(total);
  const auto offsets = AllocateOffsets(rows);
  auto* offset = offsets->mutable_data_as<int32_t>();
  for (size_t row = 0; row <= rows; ++row) offset[row] = static_cast<int32_t>(row * text.size());
  uint8_t* out = bytes->mutable_data();
  if (total > 0) std::memcpy(out, text.data(), text.size());
  for (size_t done = text.size(); done < total; done *= 2) std::memcpy(out + done, out, std::min(done, total - done));
  return Validity(rows).Finish(Type::Of(Kind::kText), offsets, bytes);
}

TypedArray AllNull(const Type& type, size_t rows) {
  return {type, Unwrap(arrow::MakeArrayOfNull(ArrowTypeOf(type), static_cast<int64_t>(rows)))};
}

}  // namespace lade

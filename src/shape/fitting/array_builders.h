#pragma once

#include <arrow/array.h>
#include <arrow/buffer.h>

#include <cstring>
#include <span>
#include <string_view>

#include "base/arrow_status.h"
#include "model/record_block.h"

namespace lade {

// Which rows are null. It costs nothing until one is.
class Validity {
 public:
  explicit Validity(size_t rows) : rows_(static_cast<int64_t>(rows)) {}

  void SetNull(size_t row) {
    if (!bits_) {
      bits_ = Unwrap(arrow::AllocateBitmap(rows_));
      std::memset(bits_->mutable_data(), 0xFF, static_cast<size_t>(bits_->size()));
    }
    arrow::bit_util::ClearBit(bits_->mutable_data(), static_cast<int64_t>(row));
  }

  TypedArray Finish(const Type& type, const auto&... buffers) {
    return {type, arrow::MakeArray(arrow::ArrayData::Make(ArrowTypeOf(type), rows_, {bits_, buffers...}))};
  }

 private:
  int64_t rows_;
  std::shared_ptr<arrow::Buffer> bits_;
};

// An array of a known length, filled in any order. Booleans are filled as bytes.
template <typename T>
class FixedBuilder {
 public:
  explicit FixedBuilder(size_t rows)
      : rows_(rows),
        validity_(rows),
        buffer_(Unwrap(arrow::AllocateBuffer(static_cast<int64_t>(rows * sizeof(T))))),
        values_(buffer_->mutable_data_as<T>()) {}

  T& operator[](size_t row) { return values_[row]; }

  void SetNull(size_t row) {
    values_[row] = {};
    validity_.SetNull(row);
  }

  TypedArray Finish(const Type& type) {
    if constexpr (sizeof(T) == 1) {
      const std::shared_ptr<arrow::Buffer> bits = Unwrap(arrow::AllocateEmptyBitmap(static_cast<int64_t>(rows_)));
      uint8_t* out = bits->mutable_data();
      for (size_t i = 0; i < rows_; ++i) out[i / 8] |= static_cast<uint8_t>(values_[i] << (i % 8));
      return validity_.Finish(type, bits);
    }
    return validity_.Finish(type, buffer_);
  }

 private:
  size_t rows_;
  Validity validity_;
  std::shared_ptr<arrow::Buffer> buffer_;
  T* values_;
};

// The cells' bytes as they are.
TypedArray StringsFrom(std::span<const Cell> cells, const Type& type);
TypedArray RepeatString(std::string_view text, size_t rows);
TypedArray AllNull(const Type& type, size_t rows);

}  // namespace lade

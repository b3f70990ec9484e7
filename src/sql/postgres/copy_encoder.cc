#include "sql/postgres/copy_encoder.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/buffer.h>

#include <bit>
#include <cstring>

#include "base/arrow_status.h"
#include "base/text.h"
#include "model/calendar.h"
#include "model/value_text.h"
#include "shape/values/list.h"
#include "sql/spelling.h"

namespace lade::postgres {
namespace {

// Postgres counts from 2000-01-01.
constexpr int32_t kEpochDays = static_cast<int32_t>(DaysOf({2000, 1, 1}));
constexpr int64_t kEpochMicros = kEpochDays * kMicrosPerDay;
constexpr size_t kLengthBytes = 4;
constexpr size_t kRowsPerTile = 128;

template <typename T>
uint8_t* Put(uint8_t* out, T value) {
  if constexpr (sizeof(T) == 2) value = std::bit_cast<T>(__builtin_bswap16(std::bit_cast<uint16_t>(value)));
  if constexpr (sizeof(T) == 4) value = std::bit_cast<T>(__builtin_bswap32(std::bit_cast<uint32_t>(value)));
  if constexpr (sizeof(T) == 8) value = std::bit_cast<T>(__builtin_bswap64(std::bit_cast<uint64_t>(value)));
  std::memcpy(out, &value, sizeof value);
  return out + sizeof value;
}

// Short strings are copied as two overlapping words, which beats a call to memcpy.
template <size_t Width>
void CopyEnds(uint8_t* out, const uint8_t* in, size_t size) {
  std::memcpy(out, in, Width);
  std::memcpy(out + size - Width, in + size - Width, Width);
}

void CopyBytes(uint8_t* out, const uint8_t* in, size_t size) {
  if (size > 32) {
    std::memcpy(out, in, size);
  } else if (size >= 16) {
    CopyEnds<16>(out, in, size);
  } else if (size >= 8) {
    CopyEnds<8>(out, in, size);
  } else if (size > 0) {
    out[0] = in[0];
    if (size >= 2) CopyEnds<2>(out, in, size);
    if (size >= 4) CopyEnds<4>(out, in, size);
  }
}

// Numerics and jsonb are encoded beforehand, and then written like any other bytes.
TypedArray Prepared(const TypedArray& values, const Column& column) {
  if (values.type.kind != Kind::kDecimal && column.native_type != "jsonb") return values;
  arrow::BinaryBuilder builder;
  std::string text;
  std::string bytes;
  for (int64_t row = 0; row < values.array->length(); ++row) {
    if (values.array->IsNull(row)) {
      Check(builder.AppendNull());
      continue;
    }
    text.clear();
    bytes.clear();
    AppendText(values, row, text);
    if (values.type.kind == Kind::kDecimal) {
      AppendNumeric(text, bytes);
    } else {
      bytes.append("\x01").append(text);
    }
    Check(builder.Append(bytes));
  }
  return {Type::Of(Kind::kBinary), Unwrap(builder.Finish())};
}

size_t WidthOf(const arrow::Array& array) { return static_cast<size_t>(std::max(array.type()->byte_width(), 1)); }

void AddSizes(const arrow::Array& array, std::vector<size_t>& sizes) {
  if (arrow::is_binary_like(array.type_id())) {
    const int32_t* offsets = static_cast<const arrow::BinaryArray&>(array).raw_value_offsets();
    const bool has_nulls = array.null_count() > 0;
    for (size_t row = 0; row < sizes.size(); ++row) {
      if (has_nulls && array.IsNull(static_cast<int64_t>(row))) continue;
      sizes[row] += static_cast<size_t>(offsets[row + 1] - offsets[row]);
    }
    return;
  }
  const size_t width = WidthOf(array);
  for (size_t row = 0; row < sizes.size(); ++row) sizes[row] += array.IsNull(static_cast<int64_t>(row)) ? 0 : width;
}

// Writes one column's values for some rows, each at its row's cursor.
class ColumnWriter {
 public:
  ColumnWriter(const TypedArray& values, std::span<uint8_t*> cursors, int64_t first)
      : values_(values), array_(*values.array), cursors_(cursors), first_(first) {}

  void Write() const {
    constexpr auto kSame = [](auto value) { return value; };
    switch (values_.type.kind) {
      case Kind::kBoolean: Booleans(); break;
      case Kind::kInt16: Fixed<int16_t>(kSame); break;
      case Kind::kInt32:
      case Kind::kFloat: Fixed<int32_t>(kSame); break;
      case Kind::kInt64:
      case Kind::kDouble:
      case Kind::kTime: Fixed<int64_t>(kSame); break;
      case Kind::kDate: Fixed<int32_t>([](int32_t days) { return Shifted(days, kEpochDays); }); break;
      case Kind::kTimestamp:
      case Kind::kInstant: Fixed<int64_t>([](int64_t micros) { return Shifted(micros, kEpochMicros); }); break;
      case Kind::kInterval: Intervals(); break;
      case Kind::kUuid: Uuids(); break;
      default: Strings();
    }
  }

 private:
  // The extremes stand for the infinities on both sides.
  template <typename T>
  static T Shifted(T value, T epoch) {
    if (value == std::numeric_limits<T>::max()) return value;
    return value <= -std::numeric_limits<T>::max() ? std::numeric_limits<T>::min() : value - epoch;
  }

  template <typename WriteValue>
  void Each(const WriteValue& write) const {
    const uint8_t* valid = array_.null_count() > 0 ? array_.null_bitmap_data() : nullptr;
    const int64_t offset = array_.offset();
    int64_t row = first_;
    for (uint8_t*& cursor : cursors_) {
      const bool is_null = valid != nullptr && !arrow::bit_util::GetBit(valid, static_cast<uint64_t>(offset + row));
      cursor = is_null ? Put<int32_t>(cursor, -1) : write(cursor, row);
      ++row;
    }
  }

  template <typename T, typename Convert>
  void Fixed(const Convert& convert) const {
    const T* values = array_.data()->GetValues<T>(1);
    Each([&, values](uint8_t* out, int64_t row) { return Put<T>(Put<int32_t>(out, sizeof(T)), convert(values[row])); });
  }

  void Booleans() const {
    const auto& booleans = static_cast<const arrow::BooleanArray&>(array_);
    Each([&](uint8_t* out, int64_t row) { return Put<uint8_t>(Put<int32_t>(out, 1), booleans.Value(row) ? 1 : 0); });
  }

  void Intervals() const {
    Each([&](uint8_t* out, int64_t row) {
      const auto value = static_cast<const arrow::MonthDayNanoIntervalArray&>(array_).GetValue(row);
      return Put(Put(Put<int64_t>(Put<int32_t>(out, 16), value.nanoseconds / 1000), value.days), value.months);
    });
  }

  void Uuids() const {
    const uint8_t* bytes = static_cast<const arrow::FixedSizeBinaryArray&>(array_).raw_values();
    Each([bytes](uint8_t* out, int64_t row) {
      std::memcpy(Put<int32_t>(out, 16), bytes + (row * 16), 16);
      return out + kLengthBytes + 16;
    });
  }

  void Strings() const {
    const auto& strings = static_cast<const arrow::BinaryArray&>(array_);
    Each([offsets = strings.raw_value_offsets(), bytes = strings.raw_data()](uint8_t* out, int64_t row) {
      const int32_t size = offsets[row + 1] - offsets[row];
      CopyBytes(Put(out, size), bytes + offsets[row], static_cast<size_t>(size));
      return out + kLengthBytes + size;
    });
  }

  const TypedArray& values_;
  const arrow::Array& array_;
  std::span<uint8_t*> cursors_;
  int64_t first_;
};

}  // namespace

// The digit count, the weight of the first digit, the sign and the scale; then the digits, in base 10,000.
void AppendNumeric(std::string_view plain, std::string& out) {
  const bool negative = plain.starts_with('-');
  plain.remove_prefix(negative ? 1 : 0);
  const auto whole = static_cast<int>(std::min(plain.find('.'), plain.size()));
  const int scale = std::max(static_cast<int>(plain.size()) - whole - 1, 0);
  const int whole_groups = (whole + 3) / 4;
  const int groups = whole_groups + ((scale + 3) / 4);
  const size_t start = out.size();
  out.resize(start + (2 * static_cast<size_t>(4 + groups)));
  auto* next = reinterpret_cast<uint8_t*>(out.data() + start);
  for (const int field : {groups, whole_groups - 1, negative ? 0x4000 : 0, scale}) {
    next = Put(next, static_cast<int16_t>(field));
  }
  // Postgres strips the zero groups at either end itself.
  for (int position = whole - (4 * whole_groups), group = 0; group < groups; ++group) {
    int value = 0;
    for (const int end = position + 4; position < end; ++position) {
      const bool is_written = position >= 0 && position < whole + scale;
      value = (value * 10) +
              (is_written ? plain[static_cast<size_t>(position < whole ? position : position + 1)] - '0' : 0);
    }
    next = Put(next, static_cast<int16_t>(value));
  }
}

std::shared_ptr<arrow::Buffer> EncodeBinary(const FittedTable& rows, const std::vector<Column>& columns) {
  const auto count = static_cast<size_t>(rows.rows);
  std::vector<TypedArray> values;
  std::vector<size_t> sizes(count);
  size_t in_every_row = sizeof(int16_t) + (kLengthBytes * columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const arrow::Array& array = *values.emplace_back(Prepared(rows.columns[i], columns[i])).array;
    if (array.null_count() == 0 && !arrow::is_binary_like(array.type_id())) {
      in_every_row += WidthOf(array);
    } else {
      AddSizes(array, sizes);
    }
  }
  size_t total = count * in_every_row;
  for (const size_t size : sizes) total += size;
  std::shared_ptr<arrow::Buffer> buffer = Unwrap(arrow::AllocateBuffer(static_cast<int64_t>(total)));

  // Column by column, but over few enough rows that their bytes stay in the first-level cache.
  uint8_t* next_row = buffer->mutable_data();
  std::array<uint8_t*, kRowsPerTile> all_cursors{};
  for (size_t first = 0; first < count; first += kRowsPerTile) {
    const std::span cursors(all_cursors.data(), std::min(kRowsPerTile, count - first));
    for (size_t i = 0; i < cursors.size(); ++i) {
      cursors[i] = Put(next_row, static_cast<int16_t>(columns.size()));
      next_row += in_every_row + sizes[first + i];
    }
    for (const TypedArray& column : values) ColumnWriter(column, cursors, static_cast<int64_t>(first)).Write();
  }
  return buffer;
}

std::shared_ptr<arrow::Buffer> EncodeText(const FittedTable& rows, const std::vector<Column>& columns) {
  std::string out;
  std::string text;
  for (int64_t row = 0; row < rows.rows; ++row) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const TypedArray& column = rows.columns[i];
      if (column.array->IsNull(row)) {
        out += "\\N";
      } else {
        text.clear();
        AppendText(column, row, text);
        if (columns[i].item) text = ListAsArray(text, columns[i].item->type.kind);
        AppendTabSeparated(text, out);
      }
      out += '\t';
    }
    out.back() = '\n';
  }
  return arrow::Buffer::FromString(std::move(out));
}

}  // namespace lade::postgres

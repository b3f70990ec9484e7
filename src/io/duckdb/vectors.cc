#include "io/duckdb/vectors.h"

#include <arrow/array.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <cstring>

namespace lade::duck {
namespace {

// Up to twelve bytes sit in the value itself; longer strings keep their first four there, then a pointer.
struct StringValue {
  uint32_t size;
  std::array<char, 12> bytes;
};

struct IntervalValue {
  int32_t months;
  int32_t days;
  int64_t micros;
};

TypeId TypeIdOf(const Type& type) {
  switch (type.kind) {
    case Kind::kBoolean: return TypeId::kBoolean;
    case Kind::kInt16: return TypeId::kSmallInt;
    case Kind::kInt32: return TypeId::kInteger;
    case Kind::kInt64: return TypeId::kBigInt;
    case Kind::kFloat: return TypeId::kFloat;
    case Kind::kDouble: return TypeId::kDouble;
    case Kind::kBinary: return TypeId::kBlob;
    case Kind::kDate: return TypeId::kDate;
    case Kind::kTime: return type.InNanoseconds() ? TypeId::kTimeNs : TypeId::kTime;
    case Kind::kTimestamp: return type.InNanoseconds() ? TypeId::kTimestampNs : TypeId::kTimestamp;
    case Kind::kInstant: return type.InNanoseconds() ? TypeId::kTimestampNs : TypeId::kTimestampTz;
    case Kind::kInterval: return TypeId::kInterval;
    case Kind::kUuid: return TypeId::kUuid;
    default: return TypeId::kVarchar;
  }
}

void FillStrings(const arrow::BinaryArray& array, int64_t offset, int64_t rows, Strings strings, Vector vector,
                 int64_t at) {
  auto* values = static_cast<StringValue*>(C().vector_get_data(vector)) + at;
  for (int64_t i = 0; i < rows; ++i) {
    const std::string_view text = array.GetView(offset + i);
    StringValue& value = values[i];
    value = {.size = static_cast<uint32_t>(text.size()), .bytes = {}};
    if (text.size() <= value.bytes.size()) {
      std::ranges::copy(text, value.bytes.begin());
    } else if (strings == Strings::kCopy) {
      C().vector_assign_string_element_len(vector, static_cast<Index>(at + i), text.data(), text.size());
    } else {
      const char* pointer = text.data();
      std::memcpy(value.bytes.data(), pointer, 4);
      std::memcpy(value.bytes.data() + 4, static_cast<const void*>(&pointer), sizeof pointer);
    }
  }
}

// DuckDB keeps a decimal in the narrowest integer that its precision allows.
int64_t DecimalWidth(int precision) {
  if (precision <= 4) return 2;
  if (precision <= 9) return 4;
  return precision <= 18 ? 8 : 16;
}

void FillDecimals(const uint8_t* source, int64_t rows, int64_t width, uint8_t* out) {
  for (int64_t i = 0; i < rows; ++i) std::memcpy(out + (i * width), source + (i * 16), static_cast<size_t>(width));
}

// A UUID is a 128-bit integer with its top bit flipped, so that signed order is textual order.
void FillUuids(const uint8_t* source, int64_t rows, uint8_t* out) {
  for (int64_t i = 0; i < rows; ++i, source += 16, out += 16) {
    std::reverse_copy(source, source + 16, out);
    out[15] ^= 0x80U;
  }
}

void FillIntervals(const arrow::MonthDayNanoIntervalArray& array, int64_t offset, int64_t rows, IntervalValue* out) {
  for (int64_t i = 0; i < rows; ++i) {
    const auto value = array.GetValue(offset + i);
    out[i] = {.months = value.months, .days = value.days, .micros = value.nanoseconds / 1000};
  }
}

}  // namespace

OwnedType LogicalTypeOf(const Type& type) {
  if (type.IsPackedDecimal()) {
    return OwnedType(C().create_decimal_type(static_cast<uint8_t>(type.precision), static_cast<uint8_t>(type.scale)));
  }
  OwnedType logical(C().create_logical_type(TypeIdOf(type)));
  if (type.kind == Kind::kJson) C().logical_type_set_alias(logical.get(), "JSON");
  return logical;
}

void FillVector(const TypedArray& column, int64_t offset, int64_t rows, Strings strings, Vector vector, int64_t at) {
  const arrow::Array& array = *column.array;
  if (array.null_count() > 0) {
    C().vector_ensure_validity_writable(vector);
    arrow::internal::CopyBitmap(array.null_bitmap_data(), array.offset() + offset, rows,
                                reinterpret_cast<uint8_t*>(C().vector_get_validity(vector)), at);
  }
  if (arrow::is_binary_like(array.type_id())) {
    FillStrings(static_cast<const arrow::BinaryArray&>(array), offset, rows, strings, vector, at);
    return;
  }
  auto* out = static_cast<uint8_t*>(C().vector_get_data(vector));
  const int64_t width = array.type()->byte_width();
  const uint8_t* values = array.data()->buffers[1]->data() + ((array.offset() + offset) * width);
  switch (column.type.kind) {
    case Kind::kBoolean:
      for (int64_t i = 0; i < rows; ++i)
        out[at + i] = static_cast<const arrow::BooleanArray&>(array).Value(offset + i) ? 1 : 0;
      break;
    case Kind::kDecimal: {
      const int64_t narrowed = DecimalWidth(column.type.precision);
      FillDecimals(values, rows, narrowed, out + (at * narrowed));
      break;
    }
    case Kind::kUuid: FillUuids(values, rows, out + (at * width)); break;
    case Kind::kInterval:
      FillIntervals(static_cast<const arrow::MonthDayNanoIntervalArray&>(array), offset, rows,
                    reinterpret_cast<IntervalValue*>(out) + at);
      break;
    default: std::memcpy(out + (at * width), values, static_cast<size_t>(rows * width));
  }
}

}  // namespace lade::duck

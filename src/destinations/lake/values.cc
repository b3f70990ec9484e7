#include "destinations/lake/values.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <bit>
#include <chrono>

#include "model/value_text.h"
#include "shape/fitting/array_builders.h"
#include "shape/fitting/converter.h"

namespace lade::lake {
namespace {

template <typename T>
T FixedAt(const arrow::Array& array, int64_t row) {
  T value{};
  std::memcpy(&value, array.data()->buffers[1]->data() + ((array.offset() + row) * int64_t{sizeof(T)}), sizeof(T));
  return value;
}

template <typename Stored, typename Held>
ArrayPtr FixedArrayOf(std::span<const Value> values, const Type& type) {
  FixedBuilder<Stored> out(values.size());
  for (size_t row = 0; row < values.size(); ++row) {
    if (const Held* value = std::get_if<Held>(&values[row]); value == nullptr) {
      out.SetNull(row);
    } else if constexpr (std::is_same_v<Held, std::string>) {
      std::memcpy(&out[row], value->data(), std::min(value->size(), sizeof(Stored)));
    } else {
      out[row] = static_cast<Stored>(*value);
    }
  }
  return out.Finish(type).array;
}

void AppendBigEndian(uint64_t bits, std::string& out) {
  const auto bytes = std::bit_cast<std::array<char, sizeof bits>>(__builtin_bswap64(bits));
  out.append(bytes.data(), bytes.size());
}

}  // namespace

Value ValueAt(const arrow::Array& array, int64_t row) {
  using Id = arrow::Type;
  if (array.IsNull(row)) return {};
  switch (array.type_id()) {
    case Id::BOOL: return static_cast<const arrow::BooleanArray&>(array).Value(row);
    case Id::INT16: return int64_t{FixedAt<int16_t>(array, row)};
    case Id::INT32:
    case Id::DATE32: return int64_t{FixedAt<int32_t>(array, row)};
    case Id::FLOAT: return double{FixedAt<float>(array, row)};
    case Id::DOUBLE: return FixedAt<double>(array, row);
    case Id::DECIMAL128: return FixedAt<__int128>(array, row);
    case Id::STRING:
    case Id::BINARY: return static_cast<const arrow::BinaryArray&>(array).GetString(row);
    case Id::FIXED_SIZE_BINARY: return static_cast<const arrow::FixedSizeBinaryArray&>(array).GetString(row);
    case Id::INT64:
    case Id::TIME64:
    case Id::TIMESTAMP: return FixedAt<int64_t>(array, row);
    default: throw Error({}, "values of the type " + array.type()->ToString() + " have no order");
  }
}

ArrayPtr ArrayOf(std::span<const Value> values, const Type& type) {
  switch (type.kind) {
    case Kind::kBoolean: return FixedArrayOf<uint8_t, bool>(values, type);
    case Kind::kInt16: return FixedArrayOf<int16_t, int64_t>(values, type);
    case Kind::kInt32:
    case Kind::kDate: return FixedArrayOf<int32_t, int64_t>(values, type);
    case Kind::kFloat: return FixedArrayOf<float, double>(values, type);
    case Kind::kDouble: return FixedArrayOf<double, double>(values, type);
    case Kind::kDecimal: return FixedArrayOf<__int128, __int128>(values, type);
    case Kind::kUuid: return FixedArrayOf<std::array<uint8_t, 16>, std::string>(values, type);
    case Kind::kInt64:
    case Kind::kTime:
    case Kind::kTimestamp:
    case Kind::kInstant: return FixedArrayOf<int64_t, int64_t>(values, type);
    default: break;
  }
  std::vector<Cell> cells;
  for (const Value& value : values) {
    cells.push_back(IsKnown(value) ? Cell::Of(CellKind::kString, std::get<std::string>(value)) : Cell());
  }
  return StringsFrom(cells, type).array;
}

ArrayPtr Repeated(const Value& value, const Type& type, int64_t rows) {
  return Unwrap(arrow::MakeArrayFromScalar(*Unwrap(ArrayOf({&value, 1}, type)->GetScalar(0)), rows));
}

std::string SpellValue(const Value& value, const Type& type) { return TextOf({type, ArrayOf({&value, 1}, type)}, 0); }

Value ParseValue(std::string_view text, const Type& type) {
  if (type.kind == Kind::kText) return std::string(text);
  static const FitRules rules{.target = {.first_year = -290'307}, .spelling = {.time_zone = "UTC"}, .is_final = true};
  std::vector<Misfit> misfits;
  const TypedArray parsed =
      ConvertColumn({.cells = {Cell::Of(CellKind::kText, text)}}, {.column = {.type = type}}, rules, misfits);
  return ValueAt(*parsed.array, 0);
}

std::string OrderedBytes(const Value& value) {
  constexpr uint64_t kSign = uint64_t{1} << 63U;
  std::string bytes(1, static_cast<char>(value.index()));
  if (const auto* truth = std::get_if<bool>(&value)) {
    bytes += *truth ? '1' : '0';
  } else if (const auto* whole = std::get_if<int64_t>(&value)) {
    AppendBigEndian(static_cast<uint64_t>(*whole) ^ kSign, bytes);
  } else if (const auto* real = std::get_if<double>(&value)) {
    const auto bits = std::bit_cast<uint64_t>(*real);
    AppendBigEndian((bits & kSign) != 0 ? ~bits : bits | kSign, bytes);
  } else if (const auto* units = std::get_if<__int128>(&value)) {
    const auto bits = static_cast<unsigned __int128>(*units);
    AppendBigEndian(static_cast<uint64_t>(bits >> 64U) ^ kSign, bytes);
    AppendBigEndian(static_cast<uint64_t>(bits), bytes);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    bytes += *text;
  }
  return bytes;
}

Batch TakeRows(const Batch& rows, const std::vector<int64_t>& numbers) {
  if (numbers.empty()) return rows->Slice(0, 0);
  const auto indexes = std::make_shared<arrow::Int64Array>(std::ssize(numbers), arrow::Buffer::Wrap(numbers));
  return Unwrap(arrow::compute::Take(rows, indexes)).record_batch();
}

int64_t NowInMillis() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

ArrayPtr ColumnAt(const arrow::RecordBatch& rows, size_t column) { return rows.column(static_cast<int>(column)); }

const arrow::Array& ValuesAt(const arrow::RecordBatch& rows, size_t column) { return *ColumnAt(rows, column); }

}  // namespace lade::lake

#include "model/value_text.h"

#include <arrow/array.h>
#include <fmt/compile.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "base/text.h"
#include "model/calendar.h"

namespace lade {
namespace {

template <typename T>
T ValueAt(const TypedArray& column, int64_t row) {
  return column.array->data()->GetValues<T>(1)[row];
}

template <typename ArrayType>
const ArrayType& As(const TypedArray& column) {
  return static_cast<const ArrayType&>(*column.array);
}

void AppendWhole(int64_t value, std::string& out) {
  const fmt::format_int digits(value);
  out.append(digits.data(), digits.size());
}

// For three numbers and their marks. A compiled format fills it faster than a parsed one fills a string.
using ShortText = std::array<char, 64>;

void AppendUntil(const ShortText& text, const char* end, std::string& out) {
  out.append(text.data(), static_cast<size_t>(end - text.data()));
}

template <typename T>
void AppendFloating(T value, std::string& out) {
  if (std::isnan(value)) {
    out += "NaN";
  } else if (std::isinf(value)) {
    out += value < 0 ? "-Infinity" : "Infinity";
  } else {
    ShortText text{};
    AppendUntil(text, fmt::format_to(text.data(), FMT_COMPILE("{}"), value), out);
  }
}

void AppendFraction(int64_t nanos, std::string& out) {
  if (nanos == 0) return;
  ShortText text{};
  AppendUntil(text, fmt::format_to(text.data(), FMT_COMPILE(".{:09}"), nanos), out);
  out.erase(out.find_last_not_of('0') + 1);
}

void AppendClock(int64_t nanos, std::string& out) {
  const int64_t seconds = nanos / kNanosPerSecond;
  ShortText text{};
  const char* end =
      fmt::format_to(text.data(), FMT_COMPILE("{:02}:{:02}:{:02}"), seconds / 3600, seconds / 60 % 60, seconds % 60);
  AppendUntil(text, end, out);
  AppendFraction(nanos % kNanosPerSecond, out);
}

// Years before 1 are written as databases write them: counted backwards, with " BC" last.
bool AppendCivil(int64_t days, std::string& out) {
  const CivilDate date = DateOf(days);
  ShortText text{};
  const char* end = fmt::format_to(text.data(), FMT_COMPILE("{:04}-{:02}-{:02}"),
                                   date.year > 0 ? date.year : 1 - date.year, date.month, date.day);
  AppendUntil(text, end, out);
  return date.year <= 0;
}

void AppendInterval(const arrow::MonthDayNanoIntervalType::MonthDayNanos& value, std::string& out) {
  out += 'P';
  if (value.months != 0) out += fmt::format("{}M", value.months);
  if (value.days != 0) out += fmt::format("{}D", value.days);
  if (value.nanoseconds == 0 && out.back() != 'P') return;
  out += value.nanoseconds < 0 ? "T-" : "T";
  AppendWhole(std::abs(value.nanoseconds / kNanosPerSecond), out);
  AppendFraction(std::abs(value.nanoseconds % kNanosPerSecond), out);
  out += 'S';
}

void AppendHex(std::string_view bytes, std::string& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const unsigned char byte : bytes) out.append({kDigits[byte / 16], kDigits[byte % 16]});
}

void AppendUuid(std::string_view bytes, std::string& out) {
  for (const size_t group : {4, 2, 2, 2, 6}) {
    AppendHex(bytes.substr(0, group), out);
    bytes.remove_prefix(group);
    if (!bytes.empty()) out += '-';
  }
}

}  // namespace

void AppendDecimal(__int128 units, int scale, std::string& out) {
  if (units < 0) out += '-';
  const __int128 magnitude = units < 0 ? -units : units;
  if (magnitude <= INT64_MAX) {
    const fmt::format_int digits(static_cast<int64_t>(magnitude));
    out.append(static_cast<size_t>(std::max(scale + 1 - static_cast<int>(digits.size()), 0)), '0');
    out.append(digits.data(), digits.size());
  } else {
    fmt::format_to(std::back_inserter(out), "{:0{}}", magnitude, scale + 1);
  }
  if (scale > 0) out.insert(out.size() - static_cast<size_t>(scale), 1, '.');
}

void AppendDate(int64_t days, std::string& out) {
  if (days >= kInfiniteDate || days <= -kInfiniteDate) {
    out += days < 0 ? "-infinity" : "infinity";
  } else if (AppendCivil(days, out)) {
    out += " BC";
  }
}

void AppendTimestamp(int64_t units, const Type& type, std::string& out) {
  if (units == kInfiniteTimestamp || units <= -kInfiniteTimestamp) {
    out += units < 0 ? "-infinity" : "infinity";
    return;
  }
  const int64_t per_second = type.InNanoseconds() ? kNanosPerSecond : kMicrosPerSecond;
  const bool before_year_one = AppendCivil(FloorDivide(units, per_second * kSecondsPerDay), out);
  out += ' ';
  AppendClock(FloorModulo(units, per_second * kSecondsPerDay) * (kNanosPerSecond / per_second), out);
  if (type.kind == Kind::kInstant) out += "+00:00";
  if (before_year_one) out += " BC";
}

void AppendText(const TypedArray& column, int64_t row, std::string& out) {
  const Type& type = column.type;
  switch (type.kind) {
    case Kind::kBoolean: out += As<arrow::BooleanArray>(column).Value(row) ? "true" : "false"; return;
    case Kind::kInt16: AppendWhole(ValueAt<int16_t>(column, row), out); return;
    case Kind::kInt32: AppendWhole(ValueAt<int32_t>(column, row), out); return;
    case Kind::kInt64: AppendWhole(ValueAt<int64_t>(column, row), out); return;
    case Kind::kFloat: AppendFloating(ValueAt<float>(column, row), out); return;
    case Kind::kDouble: AppendFloating(ValueAt<double>(column, row), out); return;
    case Kind::kDate: AppendDate(ValueAt<int32_t>(column, row), out); return;
    case Kind::kTime: AppendClock(ValueAt<int64_t>(column, row) * (type.InNanoseconds() ? 1 : 1000), out); return;
    case Kind::kTimestamp:
    case Kind::kInstant: AppendTimestamp(ValueAt<int64_t>(column, row), type, out); return;
    case Kind::kInterval: AppendInterval(As<arrow::MonthDayNanoIntervalArray>(column).GetValue(row), out); return;
    case Kind::kUuid: AppendUuid(As<arrow::FixedSizeBinaryArray>(column).GetView(row), out); return;
    case Kind::kBinary: AppendHex(As<arrow::BinaryArray>(column).GetView(row), out.append("\\x")); return;
    default: break;
  }
  if (type.IsPackedDecimal()) {
    __int128 value = 0;
    std::memcpy(&value, As<arrow::FixedSizeBinaryArray>(column).GetValue(row), sizeof value);
    AppendDecimal(value, type.scale, out);
  } else {
    out += As<arrow::BinaryArray>(column).GetView(row);
  }
}

std::string TextOf(const TypedArray& column, int64_t row) {
  std::string text;
  AppendText(column, row, text);
  return text;
}

void AppendJson(const TypedArray& column, int64_t row, std::string& out) {
  if (column.array->IsNull(row)) {
    out += "null";
    return;
  }
  const std::string text = TextOf(column, row);
  CellKind kind = column.type.IsNumber() ? CellKind::kNumber : CellKind::kString;
  if (column.type.kind == Kind::kBoolean || column.type.kind == Kind::kJson) kind = CellKind::kJson;
  AppendJson(Cell::Of(kind, text), out);
}

void AppendJson(const Cell& cell, std::string& out) {
  const bool is_finite_number = cell.kind == CellKind::kNumber && IsDigit(cell.text().back());
  if (!cell.HasValue()) {
    out += "null";
  } else if (is_finite_number || cell.kind == CellKind::kBoolean || cell.kind == CellKind::kJson) {
    out += cell.text();
  } else {
    AppendJsonString(cell.text(), out);
  }
}

}  // namespace lade

#include "sql/postgres/decoders.h"

#include <fmt/format.h>

#include <cstring>

#include "base/error.h"
#include "formats/arena.h"
#include "model/calendar.h"
#include "shape/fitting/array_builders.h"
#include "shape/values/list.h"

namespace lade::postgres {
namespace {

// Postgres counts from 2000-01-01.
constexpr int32_t kEpochDays = static_cast<int32_t>(DaysOf({2000, 1, 1}));
constexpr int64_t kEpochMicros = kEpochDays * kMicrosPerDay;

template <typename T>
T FromNetwork(const Cell& cell) {
  if (cell.size != sizeof(T)) throw Error({}, "a column changed its type while it was read", "run again");
  T value{};
  std::memcpy(&value, cell.data, sizeof value);
  if constexpr (sizeof(T) == 2) value = std::bit_cast<T>(__builtin_bswap16(std::bit_cast<uint16_t>(value)));
  if constexpr (sizeof(T) == 4) value = std::bit_cast<T>(__builtin_bswap32(std::bit_cast<uint32_t>(value)));
  if constexpr (sizeof(T) == 8) value = std::bit_cast<T>(__builtin_bswap64(std::bit_cast<uint64_t>(value)));
  return value;
}

template <typename T>
TypedArray Fixed(std::span<const Cell> cells, const Type& type) {
  FixedBuilder<T> out(cells.size());
  for (size_t row = 0; row < cells.size(); ++row) {
    if (cells[row].HasValue()) {
      out[row] = FromNetwork<T>(cells[row]);
    } else {
      out.SetNull(row);
    }
  }
  return out.Finish(type);
}

// The extremes stand for the infinities on both sides.
template <typename T>
TypedArray Shifted(std::span<const Cell> cells, T epoch, const SourceColumn& column, std::vector<Undecoded>& failed) {
  constexpr T kInfinite = std::numeric_limits<T>::max();
  FixedBuilder<T> out(cells.size());
  for (size_t row = 0; row < cells.size(); ++row) {
    const T value = cells[row].HasValue() ? FromNetwork<T>(cells[row]) : 0;
    const bool is_too_late = value != kInfinite && value >= kInfinite - epoch;
    if (is_too_late) {
      failed.push_back({row, fmt::format("{} microseconds after 2000-01-01", value),
                        fmt::format("column {}: it is past the year 294,246", column.name)});
    }
    if (is_too_late || !cells[row].HasValue()) {
      out.SetNull(row);
    } else {
      out[row] = value == kInfinite || value <= -kInfinite ? std::max<T>(value, -kInfinite) : value + epoch;
    }
  }
  return out.Finish(column.type);
}

}  // namespace

TypedArray DecodeBinary(std::span<const Cell> cells, const SourceColumn& column, std::vector<Undecoded>& failed) {
  switch (column.type.kind) {
    case Kind::kBoolean: return Fixed<uint8_t>(cells, column.type);
    case Kind::kInt16: return Fixed<int16_t>(cells, column.type);
    case Kind::kInt32:
    case Kind::kFloat: return Fixed<int32_t>(cells, column.type);
    case Kind::kInt64:
    case Kind::kDouble:
    case Kind::kTime: return Fixed<int64_t>(cells, column.type);
    case Kind::kUuid: return Fixed<std::array<uint8_t, 16>>(cells, column.type);
    case Kind::kDate: return Shifted(cells, kEpochDays, column, failed);
    case Kind::kTimestamp:
    case Kind::kInstant: return Shifted(cells, kEpochMicros, column, failed);
    default: return StringsFrom(cells, column.type);
  }
}

TypedArray DecodeArrays(std::span<const Cell> cells, const SourceColumn& column, std::vector<Undecoded>& failed) {
  Arena arena;
  std::vector<Cell> lists(cells.begin(), cells.end());
  for (size_t row = 0; row < lists.size(); ++row) {
    Cell& cell = lists[row];
    if (!cell.HasValue() || cell.kind == CellKind::kJson) continue;
    if (cell.text().starts_with('{')) {
      cell = Cell::Of(CellKind::kJson, arena.Keep(ArrayAsList(cell.text(), column.items)));
    } else {
      failed.push_back(
          {row, std::string(std::exchange(cell, {}).text()),
           fmt::format("column {}: the array does not count from 1, which a list cannot say", column.name)});
    }
  }
  return StringsFrom(lists, column.type);
}

}  // namespace lade::postgres

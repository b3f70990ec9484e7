#include "sql/raw_rows.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "model/value_text.h"
#include "shape/fitting/array_builders.h"
#include "shape/fitting/converter.h"

namespace lade {
namespace {

constexpr uint32_t kNullLength = UINT32_MAX;

[[noreturn]] void FailShort() { throw Error({}, "the database sent a message that is cut short"); }

class RawWriter {
 public:
  using Spellings = std::map<std::pair<size_t, size_t>, std::string>;  // By record and column.

  RawWriter(std::vector<BlockColumn> columns, Spellings spellings)
      : columns_(std::move(columns)), spellings_(std::move(spellings)) {}

  std::string operator()(const RecordBlock& /*block*/, size_t record) const {
    std::string json = "{";
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].hidden) continue;
      AppendJsonString(columns_[i].path[0], json.append(json.size() > 1 ? "," : ""));
      if (const auto spelling = spellings_.find({record, i}); spelling != spellings_.end()) {
        AppendJsonString(spelling->second, json.append(":"));
      } else {
        AppendJson(columns_[i].typed, static_cast<int64_t>(record), json.append(":"));
      }
    }
    return json + "}";
  }

 private:
  std::vector<BlockColumn> columns_;
  Spellings spellings_;
};

}  // namespace

const FitRules& OwnLimits() {
  static const FitRules rules{.target = {.name = "Lade",
                                         .max_decimal_digits = 150'000,
                                         .first_year = -290'000,
                                         .last_date_year = 5'877'641,
                                         .last_timestamp_year = 294'246},
                              .is_final = true};
  return rules;
}

std::string_view TakeBytes(std::string_view& bytes, size_t size) {
  if (size > bytes.size()) FailShort();
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

uint64_t TakeInteger(std::string_view& bytes, size_t size) {
  uint64_t value = 0;
  std::memcpy(&value, TakeBytes(bytes, size).data(), size);
  return __builtin_bswap64(value) >> (64 - (8 * size));
}

void AppendInteger(uint64_t value, size_t size, std::string& out) {
  const auto bytes = std::bit_cast<std::array<char, 8>>(__builtin_bswap64(value));
  out.append(bytes.end() - size, bytes.end());
}

void RawRows::Add(std::span<const std::optional<std::string>> row) {
  AppendInteger(row.size(), 2, bytes);
  for (const std::optional<std::string>& value : row) {
    AppendInteger(value ? value->size() : kNullLength, 4, bytes);
    if (value) bytes += *value;
  }
  ++rows;
}

std::vector<std::vector<Cell>> RawRows::Split(size_t columns) const {
  std::vector<std::vector<Cell>> cells(columns, std::vector<Cell>(rows));
  std::string_view rest = bytes;
  for (size_t row = 0; row < rows; ++row) {
    if (TakeInteger(rest, 2) != columns) throw Error({}, "the database sent other columns than were asked for");
    for (std::vector<Cell>& column : cells) {
      const uint64_t size = TakeInteger(rest, 4);
      column[row] =
          size == kNullLength ? Cell{.kind = CellKind::kNull} : Cell::Of(CellKind::kString, TakeBytes(rest, size));
    }
  }
  return cells;
}

TypedArray DecodeText(std::span<const Cell> cells, const SourceColumn& column, std::vector<Undecoded>& failed) {
  const Type& type = column.type;
  if (type.kind == Kind::kText || type.kind == Kind::kJson) return StringsFrom(cells, type);
  if (type.kind == Kind::kNull) return StringsFrom(cells, Type::Of(Kind::kText));
  BlockColumn spelled{.cells = {cells.begin(), cells.end()}};
  if (type.IsNumber() || type.kind == Kind::kBoolean) {
    for (Cell& cell : spelled.cells) {
      if (cell.HasValue()) cell.kind = type.IsNumber() ? CellKind::kNumber : CellKind::kBoolean;
    }
  }
  const ColumnPlan plan{.column = {.name = column.name, .type = type}, .survey = {.hidden = column.hidden}};
  std::vector<Misfit> misfits;
  TypedArray values = ConvertColumn(spelled, plan, OwnLimits(), misfits);
  for (Misfit& misfit : misfits) {
    failed.push_back({misfit.row, std::string(cells[misfit.row].text()), std::move(misfit.reason)});
  }
  return values;
}

void DecodeRows(std::span<const SourceColumn> columns, std::span<const std::vector<Cell>> cells,
                std::vector<BlockColumn> added, RecordBlock& block) {
  BlockTable& table = block.tables[0];
  block.format = kDatabaseBlock;
  table.rows = block.row_numbers.size();
  RawWriter::Spellings spellings;
  for (size_t i = 0; i < columns.size(); ++i) {
    const SourceColumn& column = columns[i];
    std::vector<Undecoded> failed;
    table.columns.push_back({.path = {column.name},
                             .origin = {column.name},
                             .typed = column.decode(cells[i], column, failed),
                             .hidden = column.hidden});
    for (Undecoded& value : failed) {
      block.faults.push_back({value.row, std::move(value.reason)});
      spellings[{value.row, i}] = std::move(value.spelling);
    }
  }
  std::ranges::move(added, std::back_inserter(table.columns));
  block.raw = RawWriter(table.columns, std::move(spellings));
}

}  // namespace lade

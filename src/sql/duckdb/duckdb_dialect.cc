#include "sql/duckdb/duckdb_dialect.h"

#include <fmt/format.h>

#include <array>

#include "base/limits.h"

namespace lade::duck {
namespace {

struct NativeType {
  std::string_view name;
  Type type;
  std::optional<std::pair<int64_t, int64_t>> range;
};

// Where several names have one type, the first is the one that Lade creates.
constexpr auto kTypes = std::to_array<NativeType>({
    {"BOOLEAN", {Kind::kBoolean}},
    {"SMALLINT", {Kind::kInt16}},
    {"INTEGER", {Kind::kInt32}},
    {"BIGINT", {Kind::kInt64}},
    {"FLOAT", {Kind::kFloat}},
    {"DOUBLE", {Kind::kDouble}},
    {"VARCHAR", {Kind::kText}},
    {"BLOB", {Kind::kBinary}},
    {"DATE", {Kind::kDate}},
    {"TIME", {Kind::kTime, 0, 6}},
    {"TIME_NS", {Kind::kTime, 0, 9}},
    {"TIMESTAMP", {Kind::kTimestamp, 0, 6}},
    {"TIMESTAMP_S", {Kind::kTimestamp, 0, 0}},
    {"TIMESTAMP_MS", {Kind::kTimestamp, 0, 3}},
    {"TIMESTAMP_NS", {Kind::kTimestamp, 0, 9}},
    {"TIMESTAMP WITH TIME ZONE", {Kind::kInstant, 0, 6}},
    {"INTERVAL", {Kind::kInterval, 0, 6}},
    {"UUID", {Kind::kUuid}},
    {"JSON", {Kind::kJson}},
    {"TINYINT", {Kind::kInt16}, {{INT8_MIN, INT8_MAX}}},
    {"UTINYINT", {Kind::kInt16}, {{0, UINT8_MAX}}},
    {"USMALLINT", {Kind::kInt32}, {{0, UINT16_MAX}}},
    {"UINTEGER", {Kind::kInt64}, {{0, UINT32_MAX}}},
    {"UBIGINT", {Kind::kDecimal, 20, 0}},
    {"HUGEINT", {Kind::kDecimal, 39, 0}},
    {"UHUGEINT", {Kind::kDecimal, 39, 0}},
});

// From ENUM('a', 'it''s').
std::set<std::string, std::less<>> LabelsOf(std::string_view type) {
  std::set<std::string, std::less<>> labels;
  for (size_t i = type.find('\''); i != std::string_view::npos; i = type.find('\'', i + 1)) {
    std::string label;
    for (++i; i < type.size() && (type[i] != '\'' || type.substr(i, 2) == "''"); i += type[i] == '\'' ? 2 : 1) {
      label += type[i];
    }
    labels.insert(std::move(label));
  }
  return labels;
}

}  // namespace

const Capabilities& DuckDbDialect::capabilities() const {
  static const Capabilities capabilities{.name = "DuckDB",
                                         .max_name_bytes = 1024,
                                         .max_columns = kMaxColumns + 16,  // Lade's own are not the source's.
                                         .timestamp_digits = kNanosecondDigits,
                                         .first_year = -290'307,
                                         .last_date_year = 5'877'641,
                                         .last_timestamp_year = 294'246};
  return capabilities;
}

std::string DuckDbDialect::TypeName(const Type& type) const {
  if (type.kind == Kind::kDecimal) return fmt::format("DECIMAL({},{})", type.precision, type.scale);
  const auto* found = std::ranges::find(kTypes, type, &NativeType::type);
  if (found == kTypes.end()) {
    const Type wider{.kind = type.kind, .scale = type.InNanoseconds() ? kNanosecondDigits : Type::Of(type.kind).scale};
    found = std::ranges::find(kTypes, wider, &NativeType::type);
  }
  return std::string(found == kTypes.end() ? "VARCHAR" : found->name);
}

Dialect::Staging DuckDbDialect::StagingTable(const std::string& /*schema*/, const std::string& name) const {
  return {"temp.main." + Quote(name), "CREATE TEMPORARY TABLE " + Quote(name)};
}

void ParseNativeType(Column& column) {
  const std::string& name = column.native_type;
  if (const auto* known = std::ranges::find(kTypes, name, &NativeType::name); known != kTypes.end()) {
    column.type = known->type;
    column.range = known->range;
    column.limits.is_unsigned = name == "UBIGINT" || name == "UHUGEINT";
    if (name == "UBIGINT") column.limits.highest = kHighestUnsigned64;
  } else if (name == "VARCHAR[]") {
    // DuckDB casts a JSON list to this exactly.
    column.type = Type::Of(Kind::kJson);
  } else if (name.starts_with("DECIMAL(") && name.ends_with(')')) {
    column.type = ParseType(name, column.name);
  } else {
    column.type = Type::Of(Kind::kText);
    column.opaque = true;
    if (name.starts_with("ENUM(") && name.ends_with(')')) column.labels = LabelsOf(name);
    if (name.ends_with("[]")) column.item = std::make_shared<const Column>(column);
    if (name.ends_with(']') || name.starts_with("STRUCT(") || name.starts_with("MAP(")) {
      column.refusal = fmt::format("DuckDB would round values to {}, or drop parts of them, silently", name);
    }
  }
}

}  // namespace lade::duck

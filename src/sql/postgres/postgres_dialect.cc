#include "sql/postgres/postgres_dialect.h"

#include <fmt/format.h>

#include "base/text.h"

namespace lade::postgres {

const Capabilities& PostgresDialect::capabilities() const {
  static const Capabilities capabilities{.name = "Postgres",
                                         .max_name_bytes = 63,
                                         .max_columns = 1600,
                                         .max_decimal_digits = 1000,
                                         .text_holds_nul = false,
                                         .limits_text_length = true,
                                         .first_year = -4712,
                                         .last_date_year = 5'874'897,
                                         .last_timestamp_year = 294'246,
                                         .reserved_columns = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"},
                                         .unbounded_decimals = true};
  return capabilities;
}

std::string PostgresDialect::TypeName(const Type& type) const {
  const std::string digits = type.scale < kMicrosecondDigits ? fmt::format("({})", type.scale) : "";
  switch (type.kind) {
    case Kind::kBoolean: return "boolean";
    case Kind::kInt16: return "smallint";
    case Kind::kInt32: return "integer";
    case Kind::kInt64: return "bigint";
    case Kind::kFloat: return "real";
    case Kind::kDouble: return "double precision";
    case Kind::kDecimal:
      return type.precision == 0 ? "numeric" : fmt::format("numeric({},{})", type.precision, type.scale);
    case Kind::kBinary: return "bytea";
    case Kind::kDate: return "date";
    case Kind::kTime: return "time" + digits;
    case Kind::kTimestamp: return "timestamp" + digits;
    case Kind::kInstant: return "timestamptz" + digits;
    case Kind::kInterval: return "interval" + digits;
    case Kind::kUuid: return "uuid";
    // jsonb would reorder keys, drop repeated ones and refuse \u0000.
    case Kind::kJson: return "json";
    default: return type.precision == 0 ? "text" : fmt::format("varchar({})", type.precision);
  }
}

// This form means the same whatever standard_conforming_strings is.
std::string PostgresDialect::Literal(std::string_view text) const {
  return "E" + Enclose(ReplaceAll(text, "\\", "\\\\"), '\'');
}

Dialect::Staging PostgresDialect::StagingTable(const std::string& schema, const std::string& name) const {
  if (has_temporary_tables_) return {"pg_temp." + Quote(name), "CREATE TEMPORARY TABLE " + Quote(name)};
  return {Qualify({schema, name}), SharedTable({schema, name}).create};
}

Dialect::Staging PostgresDialect::SharedTable(const TableName& table) const {
  return {Qualify(table), "CREATE UNLOGGED TABLE " + Qualify(table), false};
}

std::string PostgresDialect::CreateIndex(const TableName& table, const std::vector<Column>& columns) const {
  // A B-tree takes no entry over 2.7 kB. A hash index takes any, but only of one column.
  const Type& first = columns[0].type;
  const bool may_be_long = first.kind == Kind::kBinary || first == Type::Of(Kind::kText);
  return fmt::format("CREATE INDEX ON {}{} ({})", Qualify(table),
                     columns.size() == 1 && may_be_long ? " USING hash" : "", QuoteAll(NamesOf(columns)));
}

std::string PostgresDialect::Analyze(const std::string& staging, const std::vector<std::string>& columns) const {
  return fmt::format("ANALYZE {} ({})", staging, QuoteAll(columns));
}

std::string PostgresDialect::LockAgainstWriters(const TableName& table) const {
  return fmt::format("LOCK TABLE {} IN EXCLUSIVE MODE", Qualify(table));
}

// DELETE lets readers go on seeing the old rows, but leaves them all for VACUUM. TRUNCATE makes readers wait.
std::string PostgresDialect::Empty(const Table& table, ReplaceBy how) const {
  constexpr int64_t kLargestDeleted = int64_t{64} << 20U;
  const bool can_truncate =
      table.references.empty() && !table.has_row_security && !table.missing_privileges.contains("TRUNCATE");
  const bool prefers_truncate = how == ReplaceBy::kTruncate || table.missing_privileges.contains("DELETE") ||
                                (how == ReplaceBy::kSize && table.bytes > kLargestDeleted);
  return (can_truncate && prefers_truncate ? "TRUNCATE " : "DELETE FROM ") + Qualify(table.name);
}

}  // namespace lade::postgres

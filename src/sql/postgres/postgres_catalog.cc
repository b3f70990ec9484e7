#include "sql/postgres/postgres_catalog.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>

#include "base/error.h"

namespace lade::postgres {
namespace {

constexpr std::string_view kTableQuery = R"(
SELECT c.oid, c.relkind, pg_has_role(c.relowner, 'USAGE'), row_security_active(c.oid),
       c.relhastriggers AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal),
       current_setting('block_size')::bigint * (SELECT sum(greatest(relpages, 0)) FROM pg_class WHERE oid = c.oid
           OR oid IN (SELECT inhrelid FROM pg_inherits WHERE inhparent = c.oid))::bigint,
       pg_relation_size(c.oid),
       has_any_column_privilege(c.oid, 'SELECT'), has_any_column_privilege(c.oid, 'INSERT'),
       has_any_column_privilege(c.oid, 'UPDATE'), has_table_privilege(c.oid, 'DELETE'),
       has_table_privilege(c.oid, 'TRUNCATE')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = {} AND c.relname = {})";

// `b` is the type that lies beneath any domains and arrays.
constexpr std::string_view kColumnQuery = R"(
SELECT a.attname, format_type(a.atttypid, a.atttypmod), b.typname, b.typcategory, base.modifier,
       a.attnotnull, a.attgenerated <> '', coalesce(pg_get_expr(d.adbin, d.adrelid), pg_get_expr(t.typdefaultbin, 0)),
       a.attidentity <> '',
       CASE WHEN a.attidentity <> '' OR a.atthasdef THEN coalesce(
           pg_get_serial_sequence(a.attrelid::regclass::text, a.attname),
           (SELECT min(s.seqrelid::regclass::text) FROM pg_depend p JOIN pg_sequence s ON s.seqrelid = p.refobjid
            WHERE p.classid = 'pg_attrdef'::regclass AND p.objid = d.oid)) END,
       CASE WHEN b.typtype = 'e' THEN (SELECT json_agg(enumlabel)::text FROM pg_enum WHERE enumtypid = b.oid) END,
       CASE WHEN t.typtype = 'd' THEN 'it is of a domain'
            WHEN a.attinhcount > 0 THEN 'it is inherited'
            WHEN a.attidentity <> '' THEN 'it is an identity'
            WHEN EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = a.attrelid AND a.attnum = ANY (partattrs))
                THEN 'it is a partition key'
            WHEN EXISTS (SELECT FROM pg_constraint WHERE conrelid = a.attrelid AND contype = 'f' AND a.attnum = ANY (conkey))
                THEN 'it is in a foreign key'
            ELSE (SELECT min(regexp_replace(pg_describe_object(p.classid, p.objid, 0), '^rule _RETURN on ', ''))
                         || ' depends on it'
                  FROM pg_depend p
                  WHERE p.refclassid = 'pg_class'::regclass AND p.refobjid = a.attrelid AND p.refobjsubid = a.attnum
                    AND p.deptype = 'n' AND (p.classid <> 'pg_constraint'::regclass
                        OR EXISTS (SELECT FROM pg_constraint k WHERE k.oid = p.objid AND k.contype = 'f'))) END,
       CASE WHEN base.is_item THEN format_type(b.oid, base.modifier) END
FROM pg_attribute a
JOIN pg_type t ON t.oid = a.atttypid
CROSS JOIN LATERAL (
    WITH RECURSIVE beneath (oid, modifier, is_item, depth) AS (
        SELECT a.atttypid, a.atttypmod, false, 0
        UNION ALL
        SELECT CASE WHEN y.typtype = 'd' THEN y.typbasetype ELSE y.typelem END, greatest(modifier, y.typtypmod),
               is_item OR y.typtype <> 'd', depth + 1
        FROM beneath, LATERAL (SELECT * FROM pg_type WHERE oid = beneath.oid LIMIT 1) y
        WHERE y.typtype = 'd' OR y.typinput = 'array_in'::regproc)
    SELECT * FROM beneath ORDER BY depth DESC LIMIT 1) base
JOIN pg_type b ON b.oid = base.oid
LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
WHERE a.attrelid = {} AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum)";

constexpr std::string_view kKeyQuery = R"(
SELECT CASE WHEN indisprimary THEN 'primary' ELSE 'unique' END, NULL, NULL, false,
       (SELECT json_agg(attname)::text FROM pg_attribute
        WHERE attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1]))
FROM pg_index WHERE indrelid = {0} AND indisunique
UNION ALL
SELECT 'reference', n.nspname, c.relname, k.condeferrable AND k.confdeltype = 'a',
       (SELECT json_agg(attname)::text FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = ANY (k.conkey))
FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE k.confrelid = {0})";

std::vector<std::string> NamesFrom(const std::string& json) {
  return json.empty() ? std::vector<std::string>() : nlohmann::json::parse(json).get<std::vector<std::string>>();
}

void ApplyNumericModifier(int64_t modifier, Column& column) {
  const auto packed = static_cast<uint32_t>(modifier - 4);
  const auto scale = static_cast<int>(packed & 0x7FFU);
  column.type = Type::Decimal(std::max(static_cast<int>(packed >> 16U), scale), scale);
  if ((packed & 0x400U) != 0) column.refusal = "its negative scale makes Postgres round silently";
}

void ApplyIntervalModifier(int64_t modifier, Column& column) {
  const auto packed = static_cast<uint32_t>(modifier);
  column.type.scale = std::min(static_cast<int>(packed & 0xFFFFU), kMicrosecondDigits);
  if (packed >> 16U != 0x7FFFU) column.refusal = "Postgres silently drops the fields that its type leaves out";
}

void SetType(const std::string& base, const std::string& category, int64_t modifier, Column& column) {
  static const std::map<std::string, Kind> kinds = {
      {"bool", Kind::kBoolean},    {"int2", Kind::kInt16},          {"int4", Kind::kInt32},
      {"int8", Kind::kInt64},      {"float4", Kind::kFloat},        {"float8", Kind::kDouble},
      {"numeric", Kind::kDecimal}, {"text", Kind::kText},           {"varchar", Kind::kText},
      {"bpchar", Kind::kText},     {"citext", Kind::kText},         {"bytea", Kind::kBinary},
      {"date", Kind::kDate},       {"time", Kind::kTime},           {"timestamp", Kind::kTimestamp},
      {"uuid", Kind::kUuid},       {"timestamptz", Kind::kInstant}, {"interval", Kind::kInterval},
      {"json", Kind::kJson},       {"jsonb", Kind::kJson}};
  const auto known = kinds.find(base);
  column.opaque = known == kinds.end();
  column.type = Type::Of(column.opaque ? Kind::kText : known->second);
  if (base == "jsonb") column.native_type = base;
  // These two would cut without a word.
  if (base == "name" || base == "char") column.limits.most_bytes = base == "name" ? 63 : 1;
  if (modifier < 0) return;
  if (column.opaque && category == "D") {
    column.refusal = fmt::format("Postgres would round values to {} silently", column.native_type);
  } else if (column.type.kind == Kind::kDecimal) {
    ApplyNumericModifier(modifier, column);
  } else if (column.type.kind == Kind::kInterval) {
    ApplyIntervalModifier(modifier, column);
  } else if (column.type.HasSeconds()) {
    column.type.scale = static_cast<int>(modifier);
  } else if (!column.opaque) {
    column.type.precision = static_cast<int>(modifier - 4);
  }
}

// Postgres reads money by its locale, which says where it rounds, and whether a point parts thousands instead.
void SetMoney(Connection& connection, Column& column) {
  const SqlRow row = connection.Query("SELECT scale(0::money::numeric), 0::money::text")[0];
  const auto digits = static_cast<int>(NumberAt(row, 0));
  column.type = Type::Decimal(19, digits);
  if (digits == 0 || TextAt(row, 1).find("0.0") != std::string::npos) return;
  column.refusal =
      fmt::format("the server's lc_monetary writes money as {}, so it would misread a decimal point{}", TextAt(row, 1),
                  digits == 2 ? " (the connection's options `-c lc_monetary=C` avoid that)" : "");
}

void SetItem(Column item, Column& array) {
  array.type = Type::Of(Kind::kText);
  array.opaque = true;
  array.refusal = item.refusal;
  array.item = std::make_shared<const Column>(std::move(item));
}

}  // namespace

std::vector<std::string> PostgresCatalog::List(const std::string& sql) {
  std::vector<std::string> names;
  for (const SqlRow& row : connection_.Query(sql)) names.push_back(TextAt(row, 0));
  return names;
}

std::string PostgresCatalog::DefaultSchema() {
  return connection_.QueryValue("SELECT current_schema()").value_or("public");
}

std::optional<std::string> PostgresCatalog::FindSchema(const std::string& schema) {
  return connection_.QueryValue("SELECT nspname FROM pg_namespace WHERE nspname = " + Literal(schema));
}

std::string PostgresCatalog::WhyCannotCreate(const std::string& schema) {
  const std::vector<SqlRow> rows = connection_.Query(
      fmt::format("SELECT (SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = {}), "
                  "has_database_privilege(current_database(), 'CREATE')",
                  Literal(schema)));
  if (rows[0][0]) return TruthAt(rows[0], 0) ? "" : "this user lacks the privilege CREATE on the schema " + schema;
  return TruthAt(rows[0], 1) ? "" : "this user lacks the privilege to create the schema " + schema;
}

std::optional<Table> PostgresCatalog::Describe(const TableName& table) {
  const auto rows = connection_.Query(fmt::format(kTableQuery, Literal(table.schema), Literal(table.name)));
  if (rows.empty()) return std::nullopt;
  const SqlRow& row = rows[0];
  if (row[1] != "r" && row[1] != "p") {
    throw Error("table " + table.ToString(), "the name belongs to a view or another object that is no table",
                "load into a table, or choose another name");
  }
  Table result{.name = table,
               .has_triggers = TruthAt(row, 4),
               .can_alter = TruthAt(row, 2),
               .has_row_security = TruthAt(row, 3),
               .bytes = std::max(NumberAt(row, 5), NumberAt(row, 6))};
  size_t field = 7;
  for (const char* privilege : {"SELECT", "INSERT", "UPDATE", "DELETE", "TRUNCATE"}) {
    if (!TruthAt(row, field++)) result.missing_privileges.insert(privilege);
  }
  DescribeColumns(TextAt(row, 0), result);
  DescribeKeys(TextAt(row, 0), result);
  return result;
}

void PostgresCatalog::DescribeColumns(const std::string& oid, Table& table) {
  for (const SqlRow& row : connection_.Query(fmt::format(kColumnQuery, oid))) {
    Column column{.name = TextAt(row, 0),
                  .nullable = !TruthAt(row, 5),
                  .native_type = TextAt(row, 1),
                  .default_sql = TextAt(row, 7),
                  .generated = TruthAt(row, 6),
                  .sequence = TextAt(row, 9),
                  .pinned_by = TextAt(row, 11)};
    Column item{.name = column.name, .native_type = TextAt(row, 12)};
    const bool is_array = !item.native_type.empty();
    Column& base = is_array ? item : column;
    SetType(TextAt(row, 2), TextAt(row, 3), NumberAt(row, 4), base);
    if (row[2] == "money") SetMoney(connection_, base);
    for (std::string& label : NamesFrom(TextAt(row, 10))) base.labels.insert(std::move(label));
    if (is_array) SetItem(std::move(item), column);
    if (TruthAt(row, 8)) column.default_sql = fmt::format("nextval({})", Literal(column.sequence));
    if (column.pinned_by.empty() && !table.can_alter) column.pinned_by = "this user does not own the table";
    table.columns.push_back(std::move(column));
  }
}

void PostgresCatalog::DescribeKeys(const std::string& oid, Table& table) {
  for (const SqlRow& row : connection_.Query(fmt::format(kKeyQuery, oid))) {
    std::vector<std::string> columns = NamesFrom(TextAt(row, 4));
    if (row[0] == "primary") {
      table.primary_key = std::move(columns);
    } else if (row[0] == "unique") {
      table.unique_keys.push_back(std::move(columns));
    } else {
      table.references.push_back({{TextAt(row, 1), TextAt(row, 2)}, std::move(columns), TruthAt(row, 3)});
    }
  }
}

std::vector<std::string> PostgresCatalog::NamesIn(const std::string& schema, const std::string& prefix) {
  return List(
      fmt::format("SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
                  "WHERE n.nspname = {} AND starts_with(lower(relname::text), lower({}::name::text))",
                  Literal(schema), Literal(prefix)));
}

std::vector<std::string> PostgresCatalog::SchemasWith(const std::string& table) {
  return List(
      fmt::format("SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE relname = {} "
                  "AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') ORDER BY 1",
                  Literal(table)));
}

}  // namespace lade::postgres

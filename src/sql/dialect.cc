#include "sql/dialect.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/hash.h"
#include "base/text.h"

namespace lade {

std::vector<std::string> NamesOf(const std::vector<Column>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

std::string StandInFor(const std::string& column) { return "_stg_" + Hex(HashOf(column)).substr(0, 16); }

std::string Dialect::Quote(std::string_view name) const { return Enclose(name, '"'); }

std::string Dialect::Literal(std::string_view text) const { return Enclose(text, '\''); }

std::string Dialect::ValueLiteral(const Type& type, std::string_view text) const {
  if (type.kind == Kind::kText) return Literal(text);
  if (type.kind == Kind::kBoolean) return Truth(text == "true");
  const bool is_numeral =
      !text.empty() && text.substr(text[0] == '-' ? 1 : 0).find_first_not_of("0123456789.") == std::string_view::npos;
  if (type.IsNumber() && !type.IsFloating() && is_numeral) return std::string(text);
  return fmt::format("CAST({} AS {})", Literal(text), TypeName(type));
}

std::string Dialect::QuoteAll(const std::vector<std::string>& names) const {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + Quote(name);
  return list;
}

std::string Dialect::TypeOf(const Column& column) const {
  return column.native_type.empty() ? TypeName(column.type) : column.native_type;
}

std::string Dialect::CreateTable(const TableName& table, const std::vector<Column>& columns) const {
  std::vector<std::string> parts;
  parts.reserve(columns.size());
  for (const Column& column : columns) {
    parts.push_back(Quote(column.name) + " " + TypeName(column.type) + (column.nullable ? "" : " NOT NULL"));
  }
  return fmt::format("CREATE TABLE {} ({})", Qualify(table), fmt::join(parts, ", "));
}

Statements Dialect::AlterColumn(const Table& table, const ColumnChange& change) const {
  const std::string start = "ALTER TABLE " + Qualify(table.name);
  const std::string column = Quote(change.column.name);
  const std::string type = TypeName(change.column.type);
  switch (change.action) {
    case ColumnChange::Action::kAdd: return {fmt::format("{} ADD COLUMN {} {}", start, column, type)};
    case ColumnChange::Action::kWiden: return {fmt::format("{} ALTER COLUMN {} TYPE {}", start, column, type)};
    case ColumnChange::Action::kRetype:
      return {fmt::format("{} ALTER COLUMN {} TYPE {} USING NULL", start, column, type)};
    case ColumnChange::Action::kDrop: return {fmt::format("{} DROP COLUMN {}", start, column)};
  }
  return {};
}

Statements Dialect::AlterColumns(const Table& table, const std::vector<ColumnChange>& changes) const {
  Statements statements;
  for (const ColumnChange& change : changes) {
    for (std::string& statement : AlterColumn(table, change)) statements.push_back(std::move(statement));
  }
  return statements;
}

std::string Dialect::AllowNulls(const Table& table, const Column& column) const {
  return fmt::format("ALTER TABLE {} ALTER COLUMN {} DROP NOT NULL", Qualify(table.name), Quote(column.name));
}

Statements Dialect::SwapColumn(const Table& table, const Column& stand_in, const std::string& column) const {
  const Column* old = table.Find(column);
  Statements statements = old == nullptr ? Statements() : AlterColumn(table, {ColumnChange::Action::kDrop, *old});
  statements.push_back(
      fmt::format("ALTER TABLE {} RENAME COLUMN {} TO {}", Qualify(table.name), Quote(stand_in.name), Quote(column)));
  return statements;
}

Statements Dialect::WidenByCopy(const Table& table, const Column& wider) const {
  const Column stand_in{StandInFor(wider.name), wider.type};
  Statements statements = AlterColumn(table, {ColumnChange::Action::kAdd, stand_in});
  statements.push_back(
      fmt::format("UPDATE {} SET {} = {} WHERE TRUE", Qualify(table.name), Quote(stand_in.name), Quote(wider.name)));
  for (std::string& statement : SwapColumn(table, stand_in, wider.name)) statements.push_back(std::move(statement));
  if (!wider.nullable) {
    statements.push_back(
        fmt::format("ALTER TABLE {} ALTER COLUMN {} SET NOT NULL", Qualify(table.name), Quote(wider.name)));
  }
  return statements;
}

Statements Dialect::CreateStaging(const Staging& staging, const StagingLayout& layout) const {
  if (layout.model.name.empty())
    return {fmt::format("{} ({})", staging.create, fmt::join(DefineStaging(layout), ", "))};
  std::string columns = QuoteAll(NamesOf(layout.copied));
  for (const Column& column : layout.added) {
    columns += fmt::format(", CAST(NULL AS {}) AS {}", TypeName(column.type), Quote(column.name));
  }
  return {fmt::format("{} AS SELECT {} FROM {} WHERE FALSE", staging.create, columns, Qualify(layout.model))};
}

std::vector<std::string> Dialect::DefineStaging(const StagingLayout& layout) const {
  std::vector<std::string> parts;
  for (const auto* columns : {&layout.copied, &layout.added}) {
    for (const Column& column : *columns) {
      const bool is_collated = !column.collation.empty() && !column.native_type.empty();
      parts.push_back(Quote(column.name) + " " + TypeOf(column) + (is_collated ? " COLLATE " + column.collation : ""));
    }
  }
  return parts;
}

std::string Dialect::FirstRows(const std::string& query, size_t most) const {
  return fmt::format("{} LIMIT {}", query, most);
}

std::string Dialect::InsertedRows(const std::vector<std::string>& rows) const {
  return fmt::format("VALUES ({})", fmt::join(rows, "), ("));
}

std::string Dialect::Delete(const Selected& rows) const {
  return fmt::format("DELETE FROM {} AS {}{}{} WHERE {}", rows.table, rows.alias, rows.others.empty() ? "" : " USING ",
                     rows.others, rows.condition);
}

std::string Dialect::Update(const Selected& rows, const std::vector<Assignment>& assignments) const {
  return fmt::format("UPDATE {} AS {} SET {}{}{} WHERE {}", rows.table, rows.alias, Assign(assignments),
                     rows.others.empty() ? "" : " FROM ", rows.others, rows.condition);
}

std::string Dialect::DefaultOf(const Column& column) const {
  return fmt::format("CAST({} AS {})", column.default_sql, TypeOf(column));
}

std::string Dialect::Assign(const std::vector<Assignment>& assignments, const std::string& prefix) {
  std::string list;
  for (const Assignment& assignment : assignments) {
    list += fmt::format("{}{}{} = {}", list.empty() ? "" : ", ", prefix, assignment.column, assignment.value);
  }
  return list;
}

}  // namespace lade

#include "destinations/sql/control_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "shape/planning/naming.h"

namespace lade {
namespace {

constexpr size_t kRowsPerStatement = 500;
constexpr std::string_view kTurnOwner = "_ingest_lock";

std::vector<Column> LookupColumnsOf(std::string_view table, const Dialect& dialect) {
  const Column pipeline{"pipeline", dialect.LookupText()};
  if (table == ControlTables::kLoads) return {pipeline, {"run_id", dialect.LookupText()}};
  return {table == ControlTables::kState ? pipeline : Column{"table_name", dialect.LookupText()}};
}

}  // namespace

std::string ResolveSchema(Connection& connection, const std::string& schema) {
  if (schema.empty()) return connection.catalog().DefaultSchema();
  const Dialect& dialect = connection.dialect();
  const std::string fitted = dialect.Fold(HoldableName(schema, dialect.capabilities()));
  return connection.catalog().FindSchema(fitted).value_or(fitted);
}

void CreateSchemaIfMissing(Connection& connection, const std::string& schema) {
  if (connection.catalog().FindSchema(schema)) return;
  connection.Lock("the schema " + schema, LockMode::kExclusive);
  if (!connection.catalog().FindSchema(schema)) {
    connection.Execute("CREATE SCHEMA " + connection.dialect().QuoteSchema(schema));
  }
}

bool HasRows(Connection& connection, const TableName& table, const std::string& condition) {
  const Dialect& dialect = connection.dialect();
  const std::string query =
      "SELECT 1 FROM " + dialect.Qualify(table) + (condition.empty() ? "" : " WHERE " + condition);
  return connection.QueryValue(dialect.FirstRows(query, 1)).has_value();
}

std::vector<Column> ControlTables::ColumnsOf(std::string_view table, const Dialect& dialect) {
  const auto label = [&](const char* name) { return Column{name, dialect.LookupText()}; };
  const auto text = [](const char* name) { return Column{name, Type::Of(Kind::kText)}; };
  const auto number = [](const char* name) { return Column{name, Type::Of(Kind::kInt64)}; };
  const auto instant = [](const char* name) { return Column{name, Type::Of(Kind::kInstant)}; };
  if (table == kLoads) {
    return {label("load_id"),
            label("run_id"),
            label("pipeline"),
            label("table_name"),
            number("row_count"),
            instant("loaded_at"),
            label("mode"),
            number("quarantined_count"),
            {"run_finished", Type::Of(Kind::kBoolean)},
            number("format_version")};
  }
  if (table == kState) {
    return {label("pipeline"),   label("table_name"),   text("entry_key"),
            text("entry_value"), instant("updated_at"), number("format_version")};
  }
  return {label("table_name"), number("version"),     text("changes"),         text("schema_json"),
          label("load_id"),    instant("created_at"), number("format_version")};
}

ControlTables::ControlTables(Connection& connection, std::string schema)
    : connection_(connection), schema_(std::move(schema)) {
  Look();
}

void ControlTables::Look() {
  present_ = connection_.catalog().NamesIn(schema_, "_ingest_");
  std::erase_if(present_,
                [](const std::string& name) { return name != kLoads && name != kState && name != kVersions; });
}

bool ControlTables::Has(std::string_view table) const { return std::ranges::count(present_, table) > 0; }

void ControlTables::RefuseIfCannotCreate() const {
  if (const std::string why = connection_.catalog().WhyCannotCreate(schema_); !why.empty()) {
    throw Error("table " + schema_ + "." + std::string(kLoads),
                "permission denied: Lade keeps its receipts there, but " + why,
                "grant CREATE, or give controlSchema (--control-schema) a schema where this user may create tables");
  }
}

void ControlTables::Create() {
  if (Exist()) return;
  connection_.Lock("the control tables of " + schema_, LockMode::kExclusive);
  CreateMissing();
}

void ControlTables::CreateMissing() {
  Look();
  if (Exist()) return;
  RefuseIfCannotCreate();
  CreateSchemaIfMissing(connection_, schema_);
  for (const std::string_view table : {kLoads, kState, kVersions}) {
    if (Has(table)) continue;
    const TableName name{schema_, std::string(table)};
    connection_.Execute(dialect().CreateTable(name, ColumnsOf(table, dialect())));
    connection_.Execute(dialect().CreateIndex(name, LookupColumnsOf(table, dialect())));
    present_.emplace_back(table);
  }
}

void ControlTables::CreateBeforehand() {
  if (connection_.HasLocks()) {
    if (Exist()) return;
    Transaction transaction(connection_);
    Create();
    transaction.Commit();
    return;
  }
  // Another load may be creating them too, and vendors have no common code for that error.
  constexpr int kMostTries = 6;
  for (int tries = 1; !Exist(); ++tries) {
    try {
      CreateMissing();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kFailed || tries == kMostTries) throw;
      SleepUnlessInterrupted(std::chrono::milliseconds(20 * tries));
    }
  }
  if (!HasRows(connection_, {schema_, std::string(kState)}, Equals("pipeline", kTurnOwner))) {
    AddState(kTurnOwner, {}, {{"holder", "none"}});
  }
}

void ControlTables::TakeTurn() {
  if (connection_.TakeTurn({{schema_, std::string(kState)}, Name("entry_value"), Owns(kTurnOwner, {})})) return;
  throw Error(fmt::format("table {}.{}", schema_, kState),
              "a row with an empty string cannot be found again, so this database would turn empty strings into NULL",
              "load into another database");
}

std::string ControlTables::Owns(std::string_view owner, std::string_view table) const {
  return Equals("pipeline", owner) + " AND " + Equals("table_name", table);
}

std::string ControlTables::Select(const std::vector<std::string>& columns, std::string_view table,
                                  const std::string& rest) const {
  return fmt::format("SELECT {} FROM {} WHERE {}", dialect().QuoteAll(columns), Qualified(table), rest);
}

std::string ControlTables::Qualified(std::string_view table) const {
  return dialect().Qualify({schema_, std::string(table)});
}

std::string ControlTables::NameOf(const TableName& table) const {
  return table.schema == schema_ ? table.name : table.ToString();
}

void ControlTables::CheckFormat(std::string_view table, int64_t version) const {
  if (version == kFormatVersion) return;
  throw Error(fmt::format("table {}.{}", schema_, table),
              fmt::format("a row has format version {}, and this Lade reads version {}", version, kFormatVersion),
              "upgrade Lade, or restore the row if it was damaged");
}

void ControlTables::Insert(std::string_view table, const std::vector<std::string>& rows) {
  const std::vector<std::string> names = NamesOf(ColumnsOf(table, dialect()));
  for (size_t first = 0; first < rows.size(); first += kRowsPerStatement) {
    std::vector<std::string> part;
    for (const std::string& row : std::span(rows).subspan(first, std::min(kRowsPerStatement, rows.size() - first))) {
      part.push_back(fmt::format("{}, {}", row, kFormatVersion));
    }
    connection_.Execute(fmt::format("INSERT INTO {} ({}) {}", Qualified(table), dialect().QuoteAll(names),
                                    dialect().InsertedRows(part)));
  }
}

bool ControlTables::HasFinished(const std::string& pipeline, const std::string& run_id,
                                const std::vector<TableName>& tables) {
  if (!Has(kLoads)) return false;
  std::set<std::string> finished;
  const std::string condition = fmt::format("{} AND {} AND {} = {}", Equals("pipeline", pipeline),
                                            Equals("run_id", run_id), Name("run_finished"), dialect().Truth(true));
  for (const SqlRow& row : connection_.Query(Select({"table_name", "pipeline", "run_id"}, kLoads, condition))) {
    // Some databases compare text despite case or trailing spaces.
    if (row[1] == pipeline && row[2] == run_id) finished.insert(AsciiLower(TextAt(row, 0)));
  }
  return std::ranges::any_of(tables,
                             [&](const TableName& table) { return finished.contains(AsciiLower(NameOf(table))); });
}

bool ControlTables::HasLoad(const std::string& load_id) {
  Look();
  return Has(kLoads) && HasRows(connection_, {schema_, std::string(kLoads)}, Equals("load_id", load_id));
}

void ControlTables::WriteReceipts(const LoadRequest& request, const std::vector<TableResult>& results) {
  std::vector<std::string> rows;
  rows.reserve(results.size());
  for (const TableResult& result : results) {
    rows.push_back(fmt::format("{}, {}, {}, {}, {}, {}, {}, {}, {}", Text(request.load_id), Text(request.run_id),
                               Text(request.pipeline), Text(NameOf(result.name)), result.rows, dialect().Now(),
                               Text(ToString(result.mode)), result.quarantined, dialect().Truth(request.finishes_run)));
  }
  Insert(kLoads, rows);
}

StateEntries ControlTables::ReadState(std::string_view owner, const std::string& table) {
  StateEntries entries;
  if (!Has(kState)) return entries;
  int64_t version = kFormatVersion;
  EachRow sink([&](const SqlRow& row) {
    if (version == kFormatVersion) version = NumberAt(row, 2);
    entries[TextAt(row, 0)] = TextAt(row, 1);
  });
  connection_.Stream(Select({"entry_key", "entry_value", "format_version"}, kState, Owns(owner, table)), sink);
  CheckFormat(kState, version);
  return entries;
}

void ControlTables::ChangeState(std::string_view owner, const std::string& table, const StateChanges& changes) {
  std::vector<std::string> keys;
  const auto remove = [&] {
    connection_.Execute(fmt::format("DELETE FROM {} WHERE {} AND {} IN ({})", Qualified(kState), Owns(owner, table),
                                    Name("entry_key"), fmt::join(std::exchange(keys, {}), ", ")));
  };
  for (const auto& [key, value] : changes) {
    keys.push_back(Text(key));
    if (keys.size() == kRowsPerStatement) remove();
  }
  if (!keys.empty()) remove();
  AddState(owner, table, changes);
}

void ControlTables::AddState(std::string_view owner, const std::string& table, const StateChanges& entries) {
  std::vector<std::string> rows;
  for (const auto& [key, value] : entries) {
    if (!value) continue;
    rows.push_back(
        fmt::format("{}, {}, {}, {}, {}", Text(owner), Text(table), Text(key), Text(*value), dialect().Now()));
    if (rows.size() == kRowsPerStatement) Insert(kState, std::exchange(rows, {}));
  }
  Insert(kState, rows);
}

int64_t ControlTables::ReadPosition(const std::string& pipeline) {
  const StateEntries entries = ReadState(pipeline, {});
  if (entries.empty()) return 0;
  const auto entry = entries.find(std::string(kPositionEntry));
  if (const auto version = entry == entries.end() ? std::nullopt : ParseWhole(entry->second)) return *version;
  throw Error(fmt::format("table {}.{}", schema_, kState),
              fmt::format("the saved position of the pipeline {} cannot be read", pipeline),
              "restore its rows, or delete them all to load from the start");
}

void ControlTables::AdvancePosition(const std::string& pipeline, int64_t from) {
  if (from == 0) {
    ChangeState(pipeline, {}, {{std::string(kPositionEntry), "1"}});
    return;
  }
  const int64_t advanced = connection_.Execute(fmt::format(
      "UPDATE {} SET {}, {} = {} WHERE {} AND {}", Qualified(kState), Equals("entry_value", fmt::to_string(from + 1)),
      Name("updated_at"), dialect().Now(), Owns(pipeline, {}), Equals("entry_value", fmt::to_string(from))));
  if (advanced == 0) {
    throw Error("pipeline " + pipeline, "another run moved its position meanwhile", "run it again",
                ErrorKind::kConflict);
  }
}

void ControlTables::ReadSchema(TableFamily& family) {
  if (!Has(kVersions)) return;
  const std::string newest_first =
      Select({"version", "schema_json", "format_version"}, kVersions,
             fmt::format("{} ORDER BY {} DESC", Equals("table_name", NameOf(family.name)), Name("version")));
  for (const SqlRow& row : connection_.Query(dialect().FirstRows(newest_first, 1))) {
    CheckFormat(kVersions, NumberAt(row, 2));
    family.version = NumberAt(row, 0);
    family.record = SchemaRecord::FromJson(TextAt(row, 1), fmt::format("table {}.{}, version {} of {}", schema_,
                                                                       kVersions, family.version, family.name.name));
  }
}

void ControlTables::WriteSchema(const LoadPlan& plan, const TableFamily& family, const std::string& load_id) {
  const std::string table = Text(NameOf(family.name));
  if (!plan.changes.empty()) {
    Insert(kVersions, {fmt::format("{}, {}, {}, {}, {}, {}", table, family.version + 1,
                                   Text(fmt::to_string(fmt::join(plan.changes, "\n"))), Text(plan.record.ToJson()),
                                   Text(load_id), dialect().Now())});
  } else if (family.record && *family.record != plan.record) {
    // Keys and source types are remembered, but are no change of shape.
    connection_.Execute(fmt::format("UPDATE {} SET {} WHERE {} = {} AND {} = {}", Qualified(kVersions),
                                    Equals("schema_json", plan.record.ToJson()), Name("table_name"), table,
                                    Name("version"), family.version));
  }
}

}  // namespace lade

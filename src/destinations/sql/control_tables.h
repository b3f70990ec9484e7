#pragma once

#include <optional>
#include <string>
#include <vector>

#include "destinations/destination.h"
#include "sql/connection.h"

namespace lade {

// The receipts, state and schema history in one schema of a database. Reading tables that are missing gives nothing.
class ControlTables {
 public:
  static constexpr std::string_view kLoads = "_ingest_loads";
  static constexpr std::string_view kState = "_ingest_state";
  static constexpr std::string_view kVersions = "_ingest_schema_versions";
  // The owner of the state entries that belong to a table rather than to any one pipeline.
  static constexpr std::string_view kTableOwner = "_ingest_tables";
  static constexpr std::string_view kRulesEntry = "rules";
  static constexpr std::string_view kPositionEntry = "version";
  // Every row carries the version of its own layout.
  static constexpr int64_t kFormatVersion = 1;

  static std::vector<Column> ColumnsOf(std::string_view table, const Dialect& dialect);

  ControlTables(Connection& connection, std::string schema);

  // The same tables, by way of another connection.
  ControlTables Through(Connection& connection) const { return {connection, schema_, present_}; }

  const std::string& schema() const { return schema_; }
  const Dialect& dialect() const { return connection_.dialect(); }
  bool Exist() const { return present_.size() == 3; }
  // Within a transaction, which then holds them until it ends.
  void Create();
  // Outside a transaction: for databases that have no locks, or no DDL within one.
  void CreateBeforehand();
  // Where there are no locks: waits for the loads that use these tables, and keeps them out until the transaction ends.
  void TakeTurn();
  void RefuseIfCannotCreate() const;
  std::string Qualified(std::string_view table) const;
  // How rows here name a table: without its schema if that is this one.
  std::string NameOf(const TableName& table) const;

  // By table, since one run may reach these control tables through two of its targets.
  bool HasFinished(const std::string& pipeline, const std::string& run_id, const std::vector<TableName>& tables);
  bool HasLoad(const std::string& load_id);
  void WriteReceipts(const LoadRequest& request, const std::vector<TableResult>& results);

  // An empty table name stands for the pipeline as a whole.
  StateEntries ReadState(std::string_view owner, const std::string& table);
  void ChangeState(std::string_view owner, const std::string& table, const StateChanges& changes);
  // For entries that do not exist yet. Unlike a change, it cannot have to wait for another transaction.
  void AddState(std::string_view owner, const std::string& table, const StateChanges& entries);
  int64_t ReadPosition(const std::string& pipeline);
  // Throws a conflict unless the position is still `from`.
  void AdvancePosition(const std::string& pipeline, int64_t from);

  void ReadSchema(TableFamily& family);
  void WriteSchema(const LoadPlan& plan, const TableFamily& family, const std::string& load_id);

 private:
  ControlTables(Connection& connection, std::string schema, std::vector<std::string> present)
      : connection_(connection), schema_(std::move(schema)), present_(std::move(present)) {}

  void CreateMissing();
  void Look();
  bool Has(std::string_view table) const;
  void CheckFormat(std::string_view table, int64_t version) const;
  std::string Text(std::string_view text) const { return connection_.dialect().Literal(text); }
  std::string Name(std::string_view column) const { return dialect().Quote(column); }
  std::string Equals(std::string_view column, std::string_view text) const { return Name(column) + " = " + Text(text); }
  std::string Owns(std::string_view owner, std::string_view table) const;
  std::string Select(const std::vector<std::string>& columns, std::string_view table, const std::string& rest) const;
  void Insert(std::string_view table, const std::vector<std::string>& rows);

  Connection& connection_;
  std::string schema_;
  std::vector<std::string> present_;
};

// As the database spells it, or as it will once it is created. An empty name stands for the default schema.
std::string ResolveSchema(Connection& connection, const std::string& schema);

// Within a transaction; safe against another load doing the same.
void CreateSchemaIfMissing(Connection& connection, const std::string& schema);

// Whether the table has a row for which the condition, if there is one, holds.
bool HasRows(Connection& connection, const TableName& table, const std::string& condition = {});

}  // namespace lade

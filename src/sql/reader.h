#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sql/connection.h"
#include "sql/raw_rows.h"

namespace lade {

struct ListedTable {
  TableName name;
  bool is_named_only = false;  // A view or a partition, which a glob does not take.
};

// A session that reads a database, for one thread at a time.
class DatabaseReader {
 public:
  using Take = std::function<void(RawRows)>;

  virtual ~DatabaseReader() = default;
  virtual Connection& connection() = 0;

  virtual std::vector<ListedTable> Tables() = 0;
  // Whether a schema is what other vendors call a database, so that a bare table name never means another's table.
  virtual bool SchemasAreDatabases() const { return false; }
  // Neither reads a row, nor needs a privilege on every column.
  virtual std::vector<std::string> ColumnNames(const TableName& table) = 0;
  virtual std::vector<std::string> KeyOf(const TableName& table) = 0;
  // `from` is what follows FROM. No names means all.
  virtual std::vector<SourceColumn> Describe(const std::string& from, const std::vector<std::string>& names) = 0;
  // Whether reading a range of this key column costs only that range.
  virtual bool IsStoredInOrderOf(const TableName& /*table*/, const std::string& /*column*/) { return true; }

  // From now on every read sees the same moment. Returns why not, if it cannot.
  virtual std::string BeginSnapshot() = 0;
  // A name by which sessions of other processes can see the snapshot while this one lasts; empty if they cannot.
  virtual std::string ShareSnapshot() { return {}; }
  // Another session that sees this one's snapshot; null where the vendor has none.
  virtual std::unique_ptr<DatabaseReader> Join() { return nullptr; }

  // Runs a query that selects columns' expressions. If `take` throws, the session is of no more use.
  virtual void Select(const std::string& sql, const Take& take) = 0;
};

using OpenReader = std::function<std::unique_ptr<DatabaseReader>()>;

std::string SelectFrom(std::span<const SourceColumn> columns, const std::string& from,
                       const std::vector<std::string>& conditions = {});

// How one vendor differs in reading.
struct ReadingDialect {
  std::vector<std::string> snapshot;  // The statements that begin one.
  std::string snapshot_test;          // A query that gives a row if they may be used; empty if they always may.
  std::string no_snapshot;            // Why there is none otherwise.
  bool schemas_are_databases = false;
  std::string own_tables;  // A condition on information_schema.tables.
  // For a vendor whose unique keys are not what it calls primary keys.
  std::function<std::vector<std::string>(Connection&, const TableName&)> key_of;
  // For a vendor whose tables are not all in one information_schema.
  std::function<std::vector<ListedTable>(Connection&)> tables;
};

// Reads through plain queries, whose values arrive as text.
std::unique_ptr<DatabaseReader> MakeSqlReader(std::unique_ptr<Connection> connection, ReadingDialect dialect);

}  // namespace lade

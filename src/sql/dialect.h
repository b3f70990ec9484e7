#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/pipeline.h"
#include "model/plan.h"
#include "model/table.h"

namespace lade {

using Statements = std::vector<std::string>;

std::vector<std::string> NamesOf(const std::vector<Column>& columns);

// The name of a column that is filled in order to take this one's place.
std::string StandInFor(const std::string& column);

// The rows of a table that a DELETE or an UPDATE changes.
struct Selected {
  std::string table;  // Ready for use in statements.
  std::string alias;
  std::string others;  // Tables that the condition also reads, as after FROM; may be empty.
  std::string condition;
};

struct Assignment {
  std::string column;  // Quoted.
  std::string value;
};

// How one vendor spells what the SQL protocol needs. The defaults are what Postgres and DuckDB have in common.
class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual const Capabilities& capabilities() const = 0;

  // Names and values.

  virtual std::string Quote(std::string_view name) const;
  // The name that a table or schema gets if it is created under this one.
  virtual std::string Fold(std::string name) const { return name; }
  virtual std::string QuoteSchema(const std::string& schema) const { return Quote(schema); }
  virtual std::string Qualify(const TableName& table) const {
    return QuoteSchema(table.schema) + "." + Quote(table.name);
  }
  std::string QuoteAll(const std::vector<std::string>& names) const;
  virtual std::string Literal(std::string_view text) const;
  // Of a value spelled as by AppendText, to compare with a column of its type.
  virtual std::string ValueLiteral(const Type& type, std::string_view text) const;
  // A boolean column's value. It is no condition by itself.
  virtual std::string Truth(bool value) const { return value ? "TRUE" : "FALSE"; }
  // The time of the statement, rather than of the transaction, where the vendor tells them apart.
  virtual std::string Now() const { return "CURRENT_TIMESTAMP"; }
  // An instant as a timestamp in UTC.
  virtual std::string InUtc(std::string_view instant) const { return std::string(instant) + " AT TIME ZONE 'UTC'"; }

  // Tables. Where a statement is empty, the vendor has no use for it.

  virtual std::string TypeName(const Type& type) const = 0;
  // The type that the column has, or else the one that it will be given.
  std::string TypeOf(const Column& column) const;
  // For Lade's own text columns that rows are looked up by.
  virtual Type LookupText() const { return Type::Of(Kind::kText); }
  virtual std::string CreateTable(const TableName& table, const std::vector<Column>& columns) const;
  virtual std::string CreateIndex(const TableName& /*table*/, const std::vector<Column>& /*columns*/) const {
    return {};
  }
  virtual Statements AlterColumn(const Table& table, const ColumnChange& change) const;
  // Several at once, where each statement could rewrite the table.
  virtual Statements AlterColumns(const Table& table, const std::vector<ColumnChange>& changes) const;
  // Whether this widening cannot be made in place, so that AlterColumn gives the statements of WidenByCopy.
  virtual bool WidensByCopy(const Column& /*stored*/, const Type& /*wider*/) const { return false; }
  virtual std::string AllowNulls(const Table& table, const Column& column) const;
  // Gives `stand_in` the name `column`, dropping the column that has it now, if there is one.
  virtual Statements SwapColumn(const Table& table, const Column& stand_in, const std::string& column) const;
  // Whether a transaction cannot alter a table from which it has deleted rows.
  virtual bool AltersBeforeEmptying() const { return false; }
  // Removes every row, within the transaction.
  virtual std::string Empty(const Table& table, ReplaceBy /*how*/) const {
    return "DELETE FROM " + Qualify(table.name);
  }
  virtual std::string LockAgainstWriters(const TableName& /*table*/) const { return {}; }
  // Without locks, a load takes its turn by updating a row of the state table. Where an UPDATE would not wait for the
  // last load, or a transaction would not see what that one did, this goes first.
  virtual std::string AwaitTurn(const TableName& /*state*/) const { return {}; }

  // Working tables.

  struct Staging {
    std::string name;    // Ready for use in statements.
    std::string create;  // To be followed by the columns.
    bool is_temporary = true;
  };
  struct StagingLayout {
    TableName model;
    std::vector<Column> copied;  // With the model's types and collations, and none of its constraints.
    std::vector<Column> added;
    std::vector<std::vector<Column>> lookups;  // What its rows will be found by.
  };
  // `schema` is where to put it if it needs one.
  virtual Staging StagingTable(const std::string& schema, const std::string& name) const = 0;
  // One that other sessions fill. Its layout has no model.
  virtual Staging SharedTable(const TableName& table) const {
    return {Qualify(table), "CREATE TABLE " + Qualify(table), false};
  }
  virtual Statements CreateStaging(const Staging& staging, const StagingLayout& layout) const;
  virtual std::string DropStaging(const Staging& staging) const { return "DROP TABLE " + staging.name; }
  virtual std::string Analyze(const std::string& /*staging*/, const std::vector<std::string>& /*columns*/) const {
    return {};
  }
  // Whether a DELETE or UPDATE joins quickly only by an index, and may name a working table only once.
  virtual bool JoinsByIndex() const { return false; }

  // Rows.

  // `query` starts with "SELECT ".
  virtual std::string FirstRows(const std::string& query, size_t most) const;
  // What follows an INSERT's column list. Each row is its values, with commas between them.
  virtual std::string InsertedRows(const std::vector<std::string>& rows) const;
  // Whether INSERT ... SELECT may have an ORDER BY.
  virtual bool OrdersInserts() const { return true; }
  virtual std::string Delete(const Selected& rows) const;
  virtual std::string Update(const Selected& rows, const std::vector<Assignment>& assignments) const;
  // A condition on two values of a key column.
  virtual std::string SameKey(const Column& /*column*/, const std::string& a, const std::string& b) const {
    return a + " = " + b;
  }
  // What to partition rows by, so that equal keys meet and no others do.
  virtual std::string GroupKey(const Column& /*column*/, const std::string& value) const { return value; }
  // The column's default, in the column's type.
  virtual std::string DefaultOf(const Column& column) const;
  // Goes between an INSERT's column list and its SELECT, so that identity columns take the given values.
  virtual std::string OverrideIdentity() const { return {}; }
  // The same where it takes a statement. Each INSERT then either gives all its rows their ids, or none.
  virtual std::string TakeIdentities(const std::string& /*table*/, bool /*takes*/) const { return {}; }

 protected:
  Statements WidenByCopy(const Table& table, const Column& wider) const;
  // The columns of a working table, each with its type and collation.
  std::vector<std::string> DefineStaging(const StagingLayout& layout) const;
  static std::string Assign(const std::vector<Assignment>& assignments, const std::string& prefix = {});
};

}  // namespace lade

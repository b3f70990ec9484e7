#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/plan.h"
#include "sql/dialect.h"

namespace lade {

using SqlRow = std::vector<std::optional<std::string>>;

struct ResultColumn {
  std::string name;
  Kind kind = Kind::kText;
  Type type;  // With its sizes; of kind kNull where the vendor does not say.
};

// Receives a query's result as text. Booleans are `true` and `false`.
class ResultSink {
 public:
  virtual ~ResultSink() = default;
  // Not called for a statement that returns no rows.
  virtual void Start(const std::vector<ResultColumn>& /*columns*/) {}
  virtual void Add(const SqlRow& row) = 0;
};

// Rows in the form in which a vendor takes them fastest.
struct Payload {
  virtual ~Payload() = default;
  size_t bytes = 0;
};

// The fast way into one table, inside the connection's transaction.
class BulkLoader {
 public:
  virtual ~BulkLoader() = default;
  // Safe to call from any thread, also before the table exists.
  virtual std::unique_ptr<Payload> Encode(FittedTable rows) const = 0;
  virtual void Send(std::unique_ptr<Payload> payload) = 0;
  // Returns once everything that was sent is in the table.
  virtual void Finish() = 0;
};

// What exists in a database. Names with an empty schema are not accepted here; see DefaultSchema.
class Catalog {
 public:
  virtual ~Catalog() = default;
  virtual std::string DefaultSchema() = 0;
  // The schema's name as the database spells it, if it exists.
  virtual std::optional<std::string> FindSchema(const std::string& schema) = 0;
  // Why this user can create no table in the schema, or not the schema itself; empty if they can.
  virtual std::string WhyCannotCreate(const std::string& schema) = 0;
  // Throws if the name belongs to something that is no table.
  virtual std::optional<Table> Describe(const TableName& table) = 0;
  // Tables and anything else that shares their names, whose names start with `prefix` despite case.
  virtual std::vector<std::string> NamesIn(const std::string& schema, const std::string& prefix) = 0;
  virtual std::vector<std::string> SchemasWith(const std::string& table) = 0;
};

enum class LockMode : std::uint8_t { kShared, kExclusive };

// The row of the state table by which loads take turns where there are no locks.
struct Turn {
  TableName table;
  std::string column;  // Quoted. It holds text, which is the vendor's to choose.
  std::string row;     // A condition.
};

struct ConnectOptions {
  // A load may create a database that is only a file. A question about one that is missing gets an empty one.
  bool may_create = true;
  std::optional<std::chrono::milliseconds> lock_timeout;
  std::function<void(const std::string&)> on_wait;  // Told what is being waited for.
  // For a source, or the user's own SQL: names are as the database spells them, also where it folds plain ones.
  bool exact_names = false;
};

// One session with a database, for one thread at a time.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual const Dialect& dialect() const = 0;
  virtual Catalog& catalog() = 0;

  // Returns the number of rows that the statement changed.
  virtual int64_t Stream(const std::string& sql, ResultSink& sink) = 0;
  int64_t Execute(const std::string& sql);
  std::vector<SqlRow> Query(const std::string& sql);
  // The first value of the first row.
  std::optional<std::string> QueryValue(const std::string& sql);

  // Each statement of the transaction sees all that was committed before the statement began.
  virtual void Begin() = 0;
  // An error of kind kConnectionLost leaves the outcome unknown.
  virtual void Commit() = 0;
  virtual void Rollback() noexcept = 0;
  // Waits for a lock that only Lade takes, and holds it until the transaction ends.
  virtual void Lock(const std::string& name, LockMode mode) = 0;
  // False if Lock does nothing although others can write meanwhile. Loads then take turns by locking a row.
  virtual bool HasLocks() const { return true; }
  // Waits for the loads that have the turn, and keeps others out until the transaction ends. False if it has no row.
  virtual bool TakeTurn(const Turn& turn);

  // A transaction may be kept here and sent whole by Commit, except for what it does to working tables. Its queries
  // then see none of its own changes, and Execute gives kNotYetKnown for those.
  static constexpr int64_t kNotYetKnown = -1;
  // A change, within a transaction, whose number of rows matters. Where it is deferred, `count` finds that number now.
  virtual int64_t CountedChange(const std::string& sql, const std::string& /*count*/) { return Execute(sql); }
  // For a session that fills a shared table outside any transaction: where its loaders may make working tables.
  virtual void WorkIn(const std::string& /*schema*/) {}
  // What the user should know of how rows get in, if anything.
  virtual std::string Caveat() const { return {}; }

  // `table` is ready for use in statements.
  virtual std::unique_ptr<BulkLoader> OpenBulk(const std::string& table, std::vector<Column> columns) = 0;
  // Makes a column's sequence give only values above `highest`. False if that cannot be done.
  virtual bool AdvanceSequence(const Column& column, int64_t highest) = 0;
};

using Connector = std::function<std::unique_ptr<Connection>(const ConnectOptions&)>;

// Rolls back unless it was committed.
class Transaction {
 public:
  explicit Transaction(Connection& connection) : connection_(&connection) { connection.Begin(); }
  ~Transaction() {
    if (connection_ != nullptr) connection_->Rollback();
  }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void Commit() {
    connection_->Commit();
    connection_ = nullptr;
  }

 private:
  Connection* connection_;
};

// A sink that hands each row to a function.
class EachRow : public ResultSink {
 public:
  explicit EachRow(std::function<void(const SqlRow&)> take) : take_(std::move(take)) {}
  void Add(const SqlRow& row) override { take_(row); }

 private:
  std::function<void(const SqlRow&)> take_;
};

// Text, a number or a truth value from a row; NULL counts as empty, zero and false.
std::string TextAt(const SqlRow& row, size_t column);
int64_t NumberAt(const SqlRow& row, size_t column);
bool TruthAt(const SqlRow& row, size_t column);

}  // namespace lade

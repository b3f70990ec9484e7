#include "destinations/sql/sql_destination.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/interrupt.h"
#include "base/text.h"
#include "destinations/sql/control_tables.h"
#include "destinations/sql/quarantine_table.h"
#include "destinations/sql/recorded_types.h"
#include "destinations/sql/sql_writer.h"
#include "destinations/sql/table_setup.h"
#include "shape/planning/naming.h"

namespace lade {
namespace {

using std::chrono::milliseconds;

std::string RunLock(const LoadRequest& request) {
  return fmt::format("the run {} of {}", request.run_id, request.pipeline);
}

std::string TableLock(const TableName& table) { return "the table " + table.ToString(); }

class SqlDestination : public Destination {
 public:
  SqlDestination(Connector connector, ConnectOptions options, std::string control_schema)
      : connector_(std::move(connector)), options_(std::move(options)), control_schema_(std::move(control_schema)) {}

  const Capabilities& capabilities() override { return connection().dialect().capabilities(); }
  std::unique_ptr<Load> Begin(const LoadRequest& request) override;

  std::string DefaultSchema() override {
    if (default_schema_.empty()) default_schema_ = connection().catalog().DefaultSchema();
    return default_schema_;
  }

  Connection& connection() {
    if (!connection_ || std::exchange(is_lost_, false)) connection_ = connector_(options_);
    return *connection_;
  }

  // For what would end a transaction, or hold it up. It may be waiting for the first one, so it does not wait long.
  Connection& second() {
    constexpr auto kPatience = std::chrono::minutes(2);
    if (!second_) second_ = connector_(WaitingAtMost(options_.lock_timeout.value_or(kPatience)));
    return *second_;
  }

  std::string ResolveSchema(const std::string& schema) {
    return schema.empty() ? DefaultSchema() : lade::ResolveSchema(connection(), schema);
  }

  std::string ControlSchema() { return ResolveSchema(control_schema_); }

  // Whether a load whose COMMIT got no reply went through. Its run's lock is taken first: without it, a commit that
  // is still under way would look like none.
  bool Settle(const LoadRequest& request, const std::string& control_schema) {
    constexpr auto kPatience = std::chrono::seconds(30);
    is_lost_ = true;
    const ConnectOptions options = WaitingAtMost(options_.lock_timeout.value_or(kPatience));
    const auto deadline = std::chrono::steady_clock::now() + *options.lock_timeout;
    for (milliseconds pause(50);; pause = std::min(2 * pause, milliseconds(2000))) {
      try {
        const std::unique_ptr<Connection> fresh = connector_(options);
        ControlTables control(*fresh, control_schema);
        Transaction transaction(*fresh);
        fresh->Lock(RunLock(request), LockMode::kExclusive);
        if (fresh->HasLocks()) return control.HasLoad(request.load_id);
        control.TakeTurn();
        const bool has_load = control.HasLoad(request.load_id);
        // Where writers do not wait for each other, the first to commit wins: after this the load no longer can.
        if (!has_load) transaction.Commit();
        return has_load;
      } catch (const Error& error) {
        const bool may_pass = error.kind() == ErrorKind::kConnectionLost || error.kind() == ErrorKind::kConflict;
        if (!may_pass || std::chrono::steady_clock::now() + pause > deadline) throw;
      }
      SleepUnlessInterrupted(pause);
    }
  }

  // Does the chores that a load has left, which is over. The connections are new, since the load's may be broken.
  // Whoever holds a table's lock by now has done that table's.
  void DoChores(const std::vector<TableName>& tables, const std::string& control_schema) {
    constexpr auto kPatience = std::chrono::seconds(3);
    if (tables.empty()) return;
    second_.reset();
    ConnectOptions options = WaitingAtMost(kPatience);
    options.on_wait = nullptr;
    const std::unique_ptr<Connection> holder = connector_(options);
    ControlTables control(*holder, control_schema);
    for (const TableName& table : tables) {
      const Transaction transaction(*holder);
      try {
        holder->Lock(TableLock(table), LockMode::kExclusive);
        if (!holder->HasLocks()) control.TakeTurn();
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kFailed) throw;
        continue;
      }
      EarlyDdl([this]() -> Connection& { return second(); }, control).DoChores(table);
    }
  }

 private:
  ConnectOptions WaitingAtMost(milliseconds patience) const {
    ConnectOptions options = options_;
    options.lock_timeout = patience;
    return options;
  }

  Connector connector_;
  ConnectOptions options_;
  std::string control_schema_;
  std::string default_schema_;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<Connection> second_;
  bool is_lost_ = false;
};

class SqlLoad : public Load {
 public:
  SqlLoad(SqlDestination& destination, LoadRequest request)
      : destination_(destination),
        connection_(destination.connection()),
        request_(std::move(request)),
        control_(connection_, destination.ControlSchema()) {
    if (!destination.capabilities().transactional_ddl) {
      early_.emplace([&destination]() -> Connection& { return destination.second(); }, control_);
    }
    if (!request_.dry_run && (early_ || !connection_.HasLocks())) control_.CreateBeforehand();
    transaction_.emplace(connection_);
    if (!request_.dry_run) TakeLocks();
    if (request_.has_position) position_ = control_.ReadPosition(request_.pipeline);
  }

  ~SqlLoad() override {
    transaction_.reset();
    try {
      if (early_) destination_.DoChores(early_->Unfinished(false), control_.schema());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): they stay on record for the next load.
    }
  }
  SqlLoad(const SqlLoad&) = delete;
  SqlLoad& operator=(const SqlLoad&) = delete;

  bool IsExclusive() const override { return request_.exclusive; }
  bool AlreadyCommitted() override {
    std::vector<TableName> tables;
    tables.reserve(request_.tables.size());
    for (const TableName& table : request_.tables) tables.push_back(Resolve(table));
    return control_.HasFinished(request_.pipeline, request_.run_id, tables);
  }

  TableFamily Inspect(const TableJob& job) override {
    TableFamily family{.name = Resolve(job.table)};
    Catalog& catalog = connection_.catalog();
    if (std::optional<Table> root = catalog.Describe(family.name)) {
      family.name = root->name;
      if (job.mode == Mode::kMerge && !root->missing_privileges.contains("SELECT")) {
        family.is_empty = !HasRows(Onlooker(), root->name);
      }
      if (job.Empties()) InspectReferences(*root);
      family.tables.emplace(family.name.name, std::move(*root));
    }
    control_.ReadSchema(family);
    for (const RecordedTable& child :
         family.record ? std::span(family.record->tables).subspan(1) : std::span<RecordedTable>()) {
      if (std::optional<Table> table = catalog.Describe({family.name.schema, child.name})) {
        if (job.Empties()) InspectReferences(*table);
        family.tables.emplace(child.name, std::move(*table));
      }
    }
    RecallTypes(family, connection_.dialect());
    // A long child name keeps only the start of the root's.
    family.neighbours = catalog.NamesIn(family.name.schema, std::string(CutAtCharacter(family.name.name, 24)));
    family.cannot_create = catalog.WhyCannotCreate(family.name.schema);
    return family;
  }

  bool HoldsValues(const TableName& table, const std::string& column) override {
    return HasRows(Onlooker(), table, connection_.dialect().Quote(column) + " IS NOT NULL");
  }

  StateEntries ReadState(const TableName& table) override {
    return control_.ReadState(request_.pipeline, control_.NameOf(table));
  }

  void ChangeState(const TableName& table, const StateChanges& changes) override {
    control_.ChangeState(request_.pipeline, control_.NameOf(table), changes);
    moves_position_ = moves_position_ || !changes.empty();
  }

  void ReadQuarantine(const TableName& table, const std::function<void(const QuarantinedRecord&)>& take) override {
    QuarantineTable(connection_, table).Read(take);
  }

  std::unique_ptr<TableWriter> Write(const LoadPlan& plan, const TableFamily& family) override {
    if (const std::string caveat = connection_.Caveat(); !caveat.empty()) request_.warn(caveat);
    control_.WriteSchema(plan, family, request_.load_id);
    return OpenSqlWriter(connection_, control_, early_ ? &*early_ : nullptr, plan, request_.load_id);
  }

  TablePreview Preview(const LoadPlan& plan) override {
    const Dialect& dialect = connection_.dialect();
    if (!control_.Exist()) control_.RefuseIfCannotCreate();
    TablePreview preview{.plan = plan, .statements = SetupStatements(plan, dialect)};
    std::ranges::copy(IndexStatements(plan, dialect), std::back_inserter(preview.statements));
    if (const std::string& schema = plan.tables[0].name.schema; !connection_.catalog().FindSchema(schema)) {
      preview.statements.insert(preview.statements.begin(), "CREATE SCHEMA " + dialect.QuoteSchema(schema));
    }
    for (const TablePlan& table : plan.tables) {
      std::vector<std::string>& types = preview.native_types.emplace_back();
      for (const ColumnPlan& column : table.columns) {
        const Column* stored = table.existing ? table.existing->Find(column.column.name) : nullptr;
        const bool stays = stored != nullptr && stored->type == column.column.type;
        types.push_back(stays ? stored->native_type : dialect.TypeName(column.column.type));
      }
    }
    return preview;
  }

  void Commit(const std::vector<TableResult>& results) override {
    if (request_.has_position && moves_position_) control_.AdvancePosition(request_.pipeline, position_);
    control_.WriteReceipts(request_, results);
    if (early_) early_->Confirm();
    try {
      transaction_->Commit();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConnectionLost || results.empty()) throw;
      SettleLostReply(error);
    }
    if (early_) FinishChores();
  }

 private:
  TableName Resolve(const TableName& table) {
    return {destination_.ResolveSchema(table.schema),
            connection_.dialect().Fold(HoldableName(table.name, destination_.capabilities()))};
  }

  // Every load takes them in this order. Inserts do not conflict by themselves: unlocked, a racing retry would pass
  // the receipt check, and two merges would double a key.
  void TakeLocks() {
    if (!control_.Exist() || early_ || !connection_.HasLocks()) request_.exclusive = true;
    if (!connection_.HasLocks()) control_.TakeTurn();
    connection_.Lock(RunLock(request_), LockMode::kExclusive);
    control_.Create();
    if (request_.has_position) connection_.Lock("the pipeline " + request_.pipeline, LockMode::kExclusive);
    std::set<TableName> tables;
    for (const TableName& table : request_.tables) tables.insert(Resolve(table));
    for (const TableName& table : tables) {
      const bool is_new = !request_.exclusive &&
                          std::ranges::count(connection_.catalog().NamesIn(table.schema, table.name), table.name) == 0;
      request_.exclusive = request_.exclusive || is_new;
    }
    for (const TableName& table : tables) {
      connection_.Lock(TableLock(table), request_.exclusive ? LockMode::kExclusive : LockMode::kShared);
    }
    for (const TableName& table : tables) {
      if (early_) early_->DoChores(table);
    }
  }

  // A transaction that has read a table would keep the second connection from altering it.
  Connection& Onlooker() { return early_ ? destination_.second() : connection_; }

  void FinishChores() {
    const std::vector<TableName> tables = early_->Unfinished(true);
    early_.reset();
    try {
      destination_.DoChores(tables, control_.schema());
    } catch (const Error& error) {
      request_.warn(
          fmt::format("{}: the columns or working tables that the load replaced are left for the next one to drop: {}",
                      error.place(), error.cause()));
    }
  }

  void InspectReferences(Table& table) {
    if (table.references.empty()) return;
    // No new reference may appear between this look and the DELETE.
    if (!request_.dry_run) connection_.Execute(connection_.dialect().LockAgainstWriters(table.name));
    for (IncomingReference& reference : table.references) {
      if (reference.from == table.name) continue;
      std::string refers = "1 = 1";
      for (const std::string& column : reference.columns)
        refers += " AND " + connection_.dialect().Quote(column) + " IS NOT NULL";
      reference.has_rows = HasRows(connection_, reference.from, refers);
    }
  }

  void SettleLostReply(const Error& lost) {
    bool committed = false;
    try {
      committed = destination_.Settle(request_, control_.schema());
    } catch (const Error& error) {
      throw Error(
          lost.place(), "the reply to COMMIT was lost, so whether the load went through is unknown: " + error.cause(),
          fmt::format("repeat the command with --run-id {}; it loads only if this one did not", request_.run_id));
    }
    if (!committed) throw Error(lost);
  }

  SqlDestination& destination_;
  Connection& connection_;
  LoadRequest request_;
  ControlTables control_;
  std::optional<EarlyDdl> early_;
  std::optional<Transaction> transaction_;
  int64_t position_ = 0;
  bool moves_position_ = false;
};

std::unique_ptr<Load> SqlDestination::Begin(const LoadRequest& request) {
  return std::make_unique<SqlLoad>(*this, request);
}

}  // namespace

std::unique_ptr<Destination> MakeSqlDestination(Connector connector, ConnectOptions options,
                                                std::string control_schema) {
  return std::make_unique<SqlDestination>(std::move(connector), std::move(options), std::move(control_schema));
}

}  // namespace lade

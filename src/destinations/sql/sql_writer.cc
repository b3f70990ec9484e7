#include "destinations/sql/sql_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "destinations/sql/lanes.h"
#include "destinations/sql/sql_depot.h"
#include "destinations/sql/staged_apply.h"
#include "destinations/sql/table_setup.h"
#include "model/job_json.h"
#include "model/names.h"
#include "sql/errors.h"

namespace lade {
namespace {

class SqlWriter : public TableWriter {
 public:
  SqlWriter(Connection& connection, ControlTables& control, EarlyDdl* early, const LoadPlan& plan, std::string load_id)
      : connection_(connection),
        dialect_(connection.dialect()),
        control_(control),
        early_(early),
        plan_(early == nullptr ? plan : early->Prepare(plan)),
        load_id_(std::move(load_id)),
        quarantine_(connection, plan.tables[0].name),
        has_quarantine_(quarantine_.Exists()) {
    SetUp();
    for (const Removal& removal : plan_.removals) Remove(removal);
    if (has_quarantine_ && plan.job.Empties()) quarantine_.Supersede(load_id_);
    for (const TablePlan& table : plan_.tables) {
      stages_.push_back(plan_.staged && !table.columns.empty() ? CreateStage(table) : Dialect::Staging());
      const size_t i = stages_.size() - 1;
      lanes_.Add(table.columns.empty() ? nullptr : connection.OpenBulk(EntranceOf(i), ColumnsOf(i)));
    }
    lanes_.Add(connection.OpenBulk(quarantine_.Qualified(), QuarantineColumns()));
  }

  std::unique_ptr<EncodedBlock> Encode(FittedBlock block) const override {
    if (!plan_.job.is_replay) RefuseOversizeRecords(block.quarantine, dialect_.capabilities());
    // A replayed record that still does not fit is in quarantine already.
    block.tables.push_back(plan_.job.is_replay ? FittedTable() : std::move(block.quarantine));
    return lanes_.Encode(std::move(block.tables));
  }

  // Some servers name only the constraint, by a name that they made up.
  void Write(std::unique_ptr<EncodedBlock> block) override try {
    lanes_.Write(std::move(block));
  } catch (const Error& error) {
    const std::optional<Table>& root = plan_.tables[0].existing;
    if (!error.cause().starts_with(kViolatedConstraint) || !root || root->primary_key.empty()) throw;
    throw error.At(
        fmt::format("table {}, whose primary key is ({})", root->name.ToString(), fmt::join(root->primary_key, ", ")));
  }

  void Adopt(const std::vector<std::string>& parcels) override { parcels_ = parcels; }

  std::vector<TableResult> Finish(std::vector<std::string>& warnings) override {
    lanes_.Finish();
    std::vector<TableResult> results;
    std::vector<std::string> stages;
    for (size_t i = 0; i < plan_.tables.size(); ++i) {
      const int64_t rows = lanes_.rows(i) + InsertParcels(connection_, parcels_, i, EntranceOf(i), ColumnsOf(i));
      results.push_back({.name = plan_.tables[i].name, .mode = plan_.job.mode, .rows = rows});
      stages.push_back(stages_[i].name);
    }
    if (results[0].rows > 0) AdvanceSequences(warnings);
    if (plan_.staged) {
      StagedApply(connection_, plan_, stages, has_quarantine_ ? &quarantine_ : nullptr, load_id_).Run(results);
    }
    results[0].deleted += removed_;
    for (const Dialect::Staging& stage : stages_) {
      if (!stage.name.empty() && !IsMadeEarly(stage)) connection_.Execute(dialect_.DropStaging(stage));
    }
    if (early_ == nullptr) Run(IndexStatements(plan_, dialect_));
    if (has_quarantine_ && !plan_.job.is_replay) KeepRulesForReplay();
    // An append leaves alone the children that it does not mention.
    for (size_t i = results.size(); i-- > 1;) {
      if (plan_.job.mode == Mode::kAppend && plan_.tables[i].columns.empty()) results.pop_back();
    }
    return results;
  }

 private:
  void Run(const Statements& statements) {
    for (const std::string& statement : statements) connection_.Execute(statement);
  }

  void SetUp() {
    if (early_ != nullptr) {
      for (const TablePlan& table : plan_.tables) connection_.Execute(EmptyStatement(plan_, table, dialect_));
      return;
    }
    if (!plan_.tables[0].existing) CreateSchemaIfMissing(connection_, plan_.tables[0].name.schema);
    Run(SetupStatements(plan_, dialect_));
  }

  void Remove(const Removal& removal) {
    const TablePlan& root = plan_.tables[0];
    const std::string rows =
        fmt::format("FROM {} WHERE {}", dialect_.Qualify(root.name), ConditionOf(removal, root, dialect_));
    for (const TablePlan& child : std::span(plan_.tables).subspan(1)) {
      if (!child.existing) continue;
      connection_.Execute(fmt::format("DELETE FROM {} WHERE {} IN (SELECT {} {})", dialect_.Qualify(child.name),
                                      dialect_.Quote(names::kRootId), dialect_.Quote(names::kId), rows));
    }
    removed_ += connection_.CountedChange("DELETE " + rows, "SELECT count(*) " + rows);
  }

  // Where the rows of one of the plan's tables go first, and in which columns.
  std::string EntranceOf(size_t table) const {
    return plan_.staged ? stages_[table].name : dialect_.Qualify(plan_.tables[table].name);
  }

  std::vector<Column> ColumnsOf(size_t table) const {
    std::vector<Column> columns;
    for (const ColumnPlan& column : plan_.tables[table].columns) {
      columns.push_back(column.column);
      if (plan_.staged) columns.back().sequence.clear();
    }
    return columns;
  }

  bool IsMadeEarly(const Dialect::Staging& staging) const { return early_ != nullptr && !staging.is_temporary; }

  Dialect::Staging CreateStage(const TablePlan& table) {
    const TableName name{control_.schema(), "_stg_" + Hex(HashOf(load_id_ + table.name.ToString()))};
    Dialect::Staging staging = dialect_.StagingTable(name.schema, name.name);
    Dialect::StagingLayout layout{.model = table.name};
    for (const ColumnPlan& column : table.columns)
      (column.IsStored() ? layout.copied : layout.added).push_back(column.column);
    if (table.path.empty() && plan_.job.mode == Mode::kMerge && table.existing) layout.lookups = {KeyColumns(plan_)};
    if (IsMadeEarly(staging)) {
      early_->CreateStaging(plan_.tables[0].name, name, dialect_.CreateStaging(staging, layout));
    } else {
      Run(dialect_.CreateStaging(staging, layout));
    }
    return staging;
  }

  void LockAndCreateQuarantine() {
    quarantine_.Lock();
    if (std::exchange(has_quarantine_, true) || quarantine_.Exists()) return;
    if (early_ == nullptr) return Run(quarantine_.Creation());
    early_->CreateQuarantine(plan_.tables[0].name, quarantine_.name(), quarantine_.Creation());
  }

  // Before staged rows are inserted, since some of them may take their ids from the sequence.
  void AdvanceSequences(std::vector<std::string>& warnings) {
    const TablePlan& root = plan_.tables[0];
    for (const ColumnPlan& plan : root.columns) {
      const Column& column = plan.column;
      if (column.sequence.empty() || !column.type.IsInteger()) continue;
      const bool may_read = plan_.staged || !root.existing || !root.existing->missing_privileges.contains("SELECT");
      const std::string query = fmt::format("SELECT max({}) FROM {}", dialect_.Quote(column.name), EntranceOf(0));
      const auto highest = may_read ? ParseWhole(connection_.QueryValue(query).value_or("")) : std::nullopt;
      if (may_read && (!highest || connection_.AdvanceSequence(column, *highest))) continue;
      warnings.push_back(fmt::format("table {}, column {}: its sequence {} could not be moved past the loaded ids",
                                     root.name.ToString(), column.name, column.sequence));
    }
  }

  void KeepRulesForReplay() {
    const std::string table = control_.NameOf(plan_.tables[0].name);
    const std::string entry(ControlTables::kRulesEntry);
    const std::string rules = JobToJson(plan_.job);
    if (control_.ReadState(ControlTables::kTableOwner, table)[entry] == rules) return;
    quarantine_.Lock();
    control_.ChangeState(ControlTables::kTableOwner, table, {{entry, rules}});
  }

  Connection& connection_;
  const Dialect& dialect_;
  ControlTables& control_;
  EarlyDdl* early_;
  LoadPlan plan_;
  std::string load_id_;
  QuarantineTable quarantine_;
  bool has_quarantine_;
  std::vector<Dialect::Staging> stages_;  // For each of the plan's tables; without a name if it has none.
  // One for each of those tables, then the quarantine's.
  Lanes lanes_{[this](size_t lane) {
    if (lane == stages_.size()) LockAndCreateQuarantine();
  }};
  std::vector<std::string> parcels_;
  int64_t removed_ = 0;
};

}  // namespace

std::unique_ptr<TableWriter> OpenSqlWriter(Connection& connection, ControlTables& control, EarlyDdl* early,
                                           const LoadPlan& plan, std::string load_id) {
  return std::make_unique<SqlWriter>(connection, control, early, plan, std::move(load_id));
}

}  // namespace lade

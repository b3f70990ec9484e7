#include "destinations/staged/staged_destination.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "destinations/sql/quarantine_table.h"
#include "destinations/sql/recorded_types.h"
#include "destinations/staged/control_rows.h"
#include "destinations/staged/workspace.h"
#include "model/job_json.h"
#include "model/names.h"

namespace lade {
namespace staged {
namespace {

// A table that the load writes, with its children.
struct StagedTable {
  TableName name;
  std::unique_ptr<Staging> staging;
  bool is_replay = false;
  std::string rules;
  std::optional<ControlRow> version;
  int64_t inspected_at = 0;  // The log's last commit then.
  int64_t prepared_at = 0;
  Prepared prepared;
};

bool SameCounts(const TableResult& a, const TableResult& b) {
  return a.rows == b.rows && a.stale == b.stale && a.deleted == b.deleted;
}

class StagedLoad : public Load {
 public:
  StagedLoad(Vendor& vendor, const std::string& control_schema, LoadRequest request, std::chrono::milliseconds patience)
      : vendor_(vendor),
        connection_(vendor.connection()),
        request_(std::move(request)),
        log_(vendor, ResolveSchema(connection_, control_schema)),
        workspace_(vendor, log_, request_.load_id, Start(), patience) {}

  // Whatever it changes, the commit checks that no other load got in between.
  bool IsExclusive() const override { return true; }

  bool AlreadyCommitted() override {
    return log_.control().HasFinished(request_.pipeline, request_.run_id, workspace_.claim().tables);
  }

  // Read between two commits, since in the middle of one a table may not yet agree with its record.
  TableFamily Inspect(const TableJob& job) override {
    for (;;) {
      const int64_t before = log_.last();
      TableFamily family = ReadFamily(job);
      if (!request_.dry_run) log_.Settle();
      if (log_.LastReshapeOf(family.name) > before) continue;
      inspected_at_[family.name] = before;
      return family;
    }
  }

  bool HoldsValues(const TableName& table, const std::string& column) override {
    return HasRows(connection_, table, connection_.dialect().Quote(column) + " IS NOT NULL");
  }

  StateEntries ReadState(const TableName& table) override {
    return log_.control().ReadState(request_.pipeline, log_.control().NameOf(table));
  }

  void ChangeState(const TableName& table, const StateChanges& changes) override {
    for (const auto& [key, value] : changes) {
      state_.push_back(StateRow(request_.pipeline, log_.control().NameOf(table), key, value));
    }
  }

  void ReadQuarantine(const TableName& table, const std::function<void(const QuarantinedRecord&)>& take) override {
    QuarantineTable(connection_, table).Read(take);
  }

  std::unique_ptr<TableWriter> Write(const LoadPlan& plan, const TableFamily& family) override {
    StagedTable& table = tables_.emplace_back(
        StagedTable{.name = family.name,
                    .is_replay = plan.job.is_replay,
                    .rules = JobToJson(plan.job),
                    .version = VersionRow(connection_, log_.control(), plan, family, request_.load_id),
                    .inspected_at = inspected_at_.at(family.name)});
    for (const TablePlan& planned : plan.tables) {
      if (planned_.insert(planned.name).second) continue;
      throw UsageError("table " + planned.name.ToString(), "this run would write it twice",
                       "give one of the two another `name`");
    }
    Racing(&table,
           [&] { table.staging = vendor_.Stage(plan, request_.load_id, [this] { return workspace_.NameStage(); }); });
    return std::make_unique<Writer>(*this, table, plan);
  }

  TablePreview Preview(const LoadPlan& plan) override {
    log_.control().RefuseIfCannotCreate();
    return vendor_.Preview(plan);
  }

  void Commit(const std::vector<TableResult>& results) override {
    Racing(nullptr, [&] {
      workspace_.Propose(IntentFor(results));
      for (;;) {
        if (PrepareAgainWhereOutdated()) {
          workspace_.Propose(IntentFor(results));
        } else if (workspace_.TryCommit()) {
          return;
        }
      }
    });
    try {
      // This commit has spent the loads that ran before it under its run id or from its position.
      Sweep(vendor_, log_, request_.load_id);
    } catch (const Error& error) {
      request_.warn("an earlier load's working tables are left for the next to drop: " + error.cause());
    }
  }

 private:
  class Writer : public TableWriter {
   public:
    Writer(StagedLoad& load, StagedTable& table, const LoadPlan& plan) : load_(load), table_(table), plan_(plan) {}

    std::unique_ptr<EncodedBlock> Encode(FittedBlock block) const override {
      // A replayed record that still does not fit is in quarantine already.
      if (plan_.job.is_replay) block.quarantine = {};
      return table_.staging->Encode(std::move(block));
    }

    void Write(std::unique_ptr<EncodedBlock> block) override {
      load_.Racing(&table_, [&] { table_.staging->Write(std::move(block)); });
    }

    std::vector<TableResult> Finish(std::vector<std::string>& warnings) override {
      load_.Racing(&table_, [&] { load_.Prepare(table_); });
      std::ranges::copy(table_.prepared.warnings, std::back_inserter(warnings));
      std::vector<TableResult> results;
      for (size_t i = 0; i < plan_.tables.size(); ++i) {
        // An append leaves alone the children that it does not mention.
        const bool is_left_alone = i > 0 && plan_.job.mode == Mode::kAppend && plan_.tables[i].columns.empty();
        if (!is_left_alone) results.push_back(table_.prepared.results[i]);
      }
      return results;
    }

   private:
    StagedLoad& load_;
    StagedTable& table_;
    const LoadPlan& plan_;
  };

  Claim Start() {
    if (request_.dry_run) {
      log_.Look();
    } else {
      log_.Settle();
      Sweep(vendor_, log_, request_.load_id);
    }
    began_at_ = log_.last();
    Claim claim{request_.pipeline, request_.run_id};
    for (const TableName& table : request_.tables) claim.tables.push_back(Resolve(table));
    if (request_.has_position) claim.position = log_.control().ReadPosition(request_.pipeline);
    return claim;
  }

  TableName Resolve(const TableName& table) {
    return {ResolveSchema(connection_, table.schema),
            FitName(table.name, connection_.dialect().capabilities().max_name_bytes)};
  }

  TableFamily ReadFamily(const TableJob& job) {
    TableFamily family{.name = Resolve(job.table)};
    Catalog& catalog = connection_.catalog();
    if (std::optional<Table> root = catalog.Describe(family.name)) {
      family.name = root->name;
      family.tables.emplace(family.name.name, std::move(*root));
    }
    log_.control().ReadSchema(family);
    for (const RecordedTable& child :
         family.record ? std::span(family.record->tables).subspan(1) : std::span<RecordedTable>()) {
      if (std::optional<Table> table = catalog.Describe({family.name.schema, child.name})) {
        family.tables.emplace(child.name, std::move(*table));
      }
    }
    RecallTypes(family, connection_.dialect());
    // A long child name keeps only the start of the root's.
    family.neighbours = catalog.NamesIn(family.name.schema, std::string(CutAtCharacter(family.name.name, 24)));
    for (const TableName& table : planned_) {
      if (table.schema == family.name.schema) family.neighbours.push_back(table.name);
    }
    family.cannot_create = catalog.WhyCannotCreate(family.name.schema);
    return family;
  }

  void Prepare(StagedTable& table) {
    table.prepared_at = log_.last();
    table.prepared = table.staging->Prepare();
  }

  void ThrowIfOvertaken() {
    const std::string place = "pipeline " + request_.pipeline;
    if (workspace_.WasSwept()) throw Overtaken(place, "another load took this one for abandoned");
    if (log_.last() != began_at_ && workspace_.claim().IsSpent(log_.control())) {
      throw Overtaken(place, "another run finished it or moved its position meanwhile");
    }
    for (const StagedTable& table : tables_) {
      // A replay has read its records from the table's quarantine.
      if ((table.is_replay ? log_.LastWriteTo(table.name) : log_.LastReshapeOf(table.name)) > table.inspected_at) {
        throw Overtaken("table " + table.name.ToString(), "another load changed it meanwhile");
      }
    }
  }

  // Runs work that may fail only because another load has committed meanwhile, and says so if it has.
  // The server's own errors name a working table at best, so they are said of `table`, if there is one.
  void Racing(const StagedTable* table, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kFailed || workspace_.may_be_unfinished()) throw;
      log_.Settle();
      ThrowIfOvertaken();
      if (table == nullptr || error.place() != connection_.dialect().capabilities().name) throw;
      throw error.At("table " + table->name.ToString());
    }
  }

  // The staged rows stay good when another load only adds or merges rows, so the source is not read again for that.
  bool PrepareAgainWhereOutdated() {
    std::set<TableName> outdated;
    for (const StagedTable& table : tables_) {
      if (!table.staging->IsCurrent()) outdated.insert(table.name);
    }
    log_.Settle();
    ThrowIfOvertaken();
    for (const StagedTable& table : tables_) {
      if (table.prepared.depends_on_rows && log_.LastWriteTo(table.name) > table.prepared_at)
        outdated.insert(table.name);
    }
    for (StagedTable& table : tables_) {
      if (!outdated.contains(table.name)) continue;
      const std::vector<TableResult> reported = table.prepared.results;
      Prepare(table);
      if (!std::ranges::equal(reported, table.prepared.results, SameCounts) || ++preparations_ > kMostPreparations) {
        throw Overtaken("table " + table.name.ToString(), "others keep changing its rows");
      }
    }
    return !outdated.empty();
  }

  Intent IntentFor(const std::vector<TableResult>& results) {
    const ControlTables& control = log_.control();
    Intent intent{.load_id = request_.load_id, .receipts = ReceiptRows(control, request_, results), .state = state_};
    if (const auto& position = workspace_.claim().position; position && !state_.empty()) {
      intent.state.push_back(
          StateRow(request_.pipeline, {}, std::string(ControlTables::kPositionEntry), std::to_string(*position + 1)));
    }
    for (const StagedTable& table : tables_) {
      const std::string name = control.NameOf(table.name);
      std::ranges::copy(table.prepared.steps, std::back_inserter(intent.steps));
      intent.written.push_back(name);
      if (table.version) intent.versions.push_back(*table.version);
      const bool rebuilds = std::ranges::count(table.prepared.steps, Step::Action::kRebuild, &Step::action) > 0;
      if (table.version || rebuilds) intent.reshaped.push_back(name);
      if (table.prepared.has_quarantine && !table.is_replay) {
        intent.state.push_back(
            StateRow(ControlTables::kTableOwner, name, std::string(ControlTables::kRulesEntry), table.rules));
      }
    }
    return intent;
  }

  static constexpr int kMostPreparations = 30;

  Vendor& vendor_;
  Connection& connection_;
  LoadRequest request_;
  CommitLog log_;
  int64_t began_at_ = 0;
  Workspace workspace_;
  std::map<TableName, int64_t> inspected_at_;
  std::set<TableName> planned_;
  std::list<StagedTable> tables_;
  std::vector<ControlRow> state_;
  int preparations_ = 0;
};

class StagedDestination : public Destination {
 public:
  StagedDestination(std::function<std::unique_ptr<Vendor>()> connect, std::chrono::milliseconds patience,
                    std::string control_schema)
      : connect_(std::move(connect)), patience_(patience), control_schema_(std::move(control_schema)) {}

  const Capabilities& capabilities() override { return vendor().connection().dialect().capabilities(); }
  std::string DefaultSchema() override { return vendor().connection().catalog().DefaultSchema(); }

  std::unique_ptr<Load> Begin(const LoadRequest& request) override {
    return std::make_unique<StagedLoad>(vendor(), control_schema_, request, patience_);
  }

 private:
  Vendor& vendor() {
    if (!vendor_) vendor_ = connect_();
    return *vendor_;
  }

  std::function<std::unique_ptr<Vendor>()> connect_;
  std::chrono::milliseconds patience_;
  std::string control_schema_;
  std::unique_ptr<Vendor> vendor_;
};

}  // namespace
}  // namespace staged

std::unique_ptr<Destination> MakeStagedDestination(std::function<std::unique_ptr<staged::Vendor>()> connect,
                                                   std::optional<std::chrono::milliseconds> patience,
                                                   std::string control_schema) {
  return std::make_unique<staged::StagedDestination>(std::move(connect), patience.value_or(std::chrono::seconds(30)),
                                                     std::move(control_schema));
}

}  // namespace lade

#include "destinations/lake/lake_destination.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "base/deferred_interrupt.h"
#include "base/text.h"
#include "destinations/lake/capabilities.h"
#include "destinations/lake/control_rows.h"
#include "destinations/lake/quarantined.h"
#include "destinations/lake/root_commit.h"
#include "destinations/sql/control_tables.h"

namespace lade {
namespace lake {
namespace {

class LakeWriter : public TableWriter {
 public:
  LakeWriter(RootCommit& root, FamilyLoad& family) : root_(root), family_(family) {}

  std::unique_ptr<EncodedBlock> Encode(FittedBlock block) const override { return family_.Encode(std::move(block)); }
  void Write(std::unique_ptr<EncodedBlock> block) override { family_.Write(*block); }
  void Adopt(const std::vector<std::string>& parcels) override {
    for (const std::string& parcel : parcels) family_.Adopt(parcel);
  }

  std::vector<TableResult> Finish(std::vector<std::string>& /*warnings*/) override {
    family_.FinishWriting();
    root_.CatchUp();
    const LoadPlan& plan = family_.plan();
    std::vector<TableResult> results;
    for (size_t i = 0; i < plan.tables.size(); ++i) {
      // An append leaves alone the children that it does not mention.
      const bool is_left_alone = i > 0 && plan.job.mode == Mode::kAppend && plan.tables[i].columns.empty();
      if (!is_left_alone) results.push_back(family_.prepared().results[i]);
    }
    return results;
  }

 private:
  RootCommit& root_;
  FamilyLoad& family_;
};

// For a table that has this run's rows already.
class NoWriter : public TableWriter {
 public:
  explicit NoWriter(const LoadPlan& plan) : result_{.name = plan.tables[0].name, .mode = plan.job.mode} {}

  std::unique_ptr<EncodedBlock> Encode(FittedBlock /*block*/) const override { return nullptr; }
  void Write(std::unique_ptr<EncodedBlock> /*block*/) override {}
  void Adopt(const std::vector<std::string>& /*parcels*/) override {}

  std::vector<TableResult> Finish(std::vector<std::string>& warnings) override {
    warnings.push_back(fmt::format("table {}: an earlier attempt at this run has loaded it", result_.name.name));
    return {result_};
  }

 private:
  TableResult result_;
};

class LakeLoad : public Load {
 public:
  LakeLoad(Lakehouse& lake, Capabilities& capabilities, std::string control_schema, LoadRequest request)
      : lake_(lake),
        capabilities_(capabilities),
        control_schema_(std::move(control_schema)),
        request_(std::move(request)) {
    // Whatever its source is called, a single load goes by its table's name.
    if (lake.only_table() && request_.pipeline.starts_with("load:")) request_.pipeline = "load:" + *lake.only_table();
    for (const TableName& table : request_.tables) RootOf(table);
  }

  // Whatever it changes, the commit checks that no other load got in between.
  bool IsExclusive() const override { return true; }
  bool AlreadyCommitted() override { return std::ranges::any_of(roots_, &RootCommit::HasFinishedRun); }

  // Read again if the root changes meanwhile, since its children may then be ahead of its record.
  TableFamily Inspect(const TableJob& job) override {
    RootCommit& root = RootOf(job.table);
    for (;; root.Look()) {
      TableFamily family = ReadFamily(root);
      if (root.HasBeenReshaped()) continue;
      capabilities_ = CapabilitiesFor(root.table());
      return family;
    }
  }

  bool HoldsValues(const TableName& table, const std::string& column) override {
    const BatchStream scan = ScanTable(lake_.Open(table), {column});
    while (const Batch rows = scan()) {
      if (rows->column(0)->null_count() < rows->num_rows()) return true;
    }
    return false;
  }

  StateEntries ReadState(const TableName& table) override { return RootOf(table).state(); }
  void ChangeState(const TableName& table, const StateChanges& changes) override { RootOf(table).ChangeState(changes); }

  void ReadQuarantine(const TableName& table, const std::function<void(const QuarantinedRecord&)>& take) override {
    ReadQuarantined(lake_.Open(QuarantineOf(table)).Refresh(), take);
  }

  std::unique_ptr<TableWriter> Write(const LoadPlan& plan, const TableFamily& family) override {
    for (const TablePlan& table : plan.tables) {
      if (planned_.insert(table.name).second) continue;
      throw UsageError("table " + table.name.ToString(), "this run would write it twice",
                       "give one of the two another `name`");
    }
    RootCommit& root = RootOf(family.name);
    if (root.is_done()) return std::make_unique<NoWriter>(plan);
    return std::make_unique<LakeWriter>(root, root.Write(plan, family));
  }

  TablePreview Preview(const LoadPlan& plan) override {
    TablePreview preview{.plan = plan};
    for (const TablePlan& planned : plan.tables) {
      const PlannedTable table(lake_.Open(planned.name), plan, planned);
      std::vector<std::string>& types = preview.native_types.emplace_back();
      for (const ColumnPlan& column : planned.columns) {
        types.push_back(column.IsStored() ? lake_.format().TypeName(table.shape().fields[table.PlaceOf(column)]) : "");
      }
      const bool exists = table.table().exists();
      preview.steps.push_back(
          fmt::format("{} the {} {}", exists ? "commit to" : "create", capabilities_.name, table.table().place()));
      if (exists && !table.empties() && !FilesCanStay(table.table().snapshot().shape, table.shape())) {
        preview.steps.back() += ", rewriting all its files for a column's new type";
      }
    }
    return preview;
  }

  void Commit(const std::vector<TableResult>& results) override {
    std::vector<RootCommit*> commits;
    for (RootCommit& root : roots_) {
      root.TakeReceipts(results);
      if (root.has_work()) commits.push_back(&root);
    }
    CheckControlTables(lake_, control_schema_);
    // What would stop the last table should stop the first.
    for (RootCommit* root : commits) root->CatchUp();
    const DeferredInterrupt until_every_table_has_it;
    for (RootCommit* root : commits) {
      root->Commit(root == commits.back());
      root->Conclude();
    }
  }

 private:
  RootCommit& RootOf(const TableName& table) {
    const TableName name = lake_.Resolve(table);
    const auto found = std::ranges::find(roots_, name, [](const RootCommit& root) { return root.table().name(); });
    return found != roots_.end() ? *found : roots_.emplace_back(lake_, request_, control_schema_, name);
  }

  // Of a table that was dropped, whose children may still be there.
  void RecallRecord(TableFamily& family) {
    const Value name = NameWithin(control_schema_, family.name);
    const TableName history{control_schema_, std::string(ControlTables::kVersions)};
    ReadControlRows(lake_, history, {"table_name", "version", "schema_json"}, [&](const std::vector<Value>& row) {
      if (row[0] != name || row[1] <= Value(family.version) || !IsKnown(row[2])) return;
      family.version = std::get<int64_t>(row[1]);
      family.record = SchemaRecord::FromJson(std::get<std::string>(row[2]), "table " + history.name);
    });
  }

  TableFamily ReadFamily(const RootCommit& root) {
    TableFamily family{.name = root.table().name(), .version = root.seen().schema_version};
    if (root.seen().record.empty()) {
      RecallRecord(family);
    } else {
      family.record = SchemaRecord::FromJson(root.seen().record, root.table().place());
    }
    // A copy of the table in another folder has another name, and so have its children.
    if (family.record && family.record->tables[0].name != family.name.name) {
      family.record->tables.resize(1);
      family.record->tables[0].name = family.name.name;
    }
    if (root.table().exists()) family.tables.emplace(family.name.name, Describe(root.table(), family.record));
    for (const RecordedTable& child :
         family.record ? std::span(family.record->tables).subspan(1) : std::span<RecordedTable>()) {
      const LakeTable& table = lake_.Open({family.name.schema, child.name}).Refresh();
      if (table.exists()) family.tables.emplace(child.name, Describe(table, family.record));
    }
    // A long child name keeps only the start of the root's.
    family.neighbours = lake_.TablesIn(family.name.schema, std::string(CutAtCharacter(family.name.name + "__", 24)));
    for (const TableName& table : planned_) {
      if (table.schema == family.name.schema) family.neighbours.push_back(table.name);
    }
    if (family.name.schema != kDefaultSchema &&
        lake_.Open({std::string(kDefaultSchema), family.name.schema}).Refresh().exists()) {
      throw UsageError("schema " + family.name.schema, "a table has that name, and its folder", "choose another");
    }
    return family;
  }

  Lakehouse& lake_;
  Capabilities& capabilities_;
  std::string control_schema_;
  LoadRequest request_;
  std::list<RootCommit> roots_;
  std::set<TableName> planned_;
};

class LakeDestination : public Destination {
 public:
  LakeDestination(const TargetSpec& target, std::unique_ptr<TableFormat> format)
      : lake_(target, std::move(format)),
        named_(target.table),
        control_schema_(target.control_schema),
        capabilities_(LakeCapabilities(lake_.format().traits())) {}

  // For the table that was last inspected.
  const Capabilities& capabilities() override { return capabilities_; }
  std::string DefaultSchema() override { return std::string(kDefaultSchema); }

  std::unique_ptr<Load> Begin(const LoadRequest& request) override {
    if (const std::optional<std::string>& only = lake_.only_table(); only && named_ && named_->name != *only) {
      request.warn(
          fmt::format("the table is its folder, so it is called {0} rather than {1}; end the path with {1}/ for that",
                      *only, named_->name));
    }
    return std::make_unique<LakeLoad>(lake_, capabilities_, lake_.ResolveSchema(control_schema_), request);
  }

 private:
  Lakehouse lake_;
  std::optional<TableName> named_;
  std::string control_schema_;
  Capabilities capabilities_;
};

}  // namespace
}  // namespace lake

std::unique_ptr<Destination> MakeLakeDestination(const TargetSpec& target, std::unique_ptr<lake::TableFormat> format) {
  return std::make_unique<lake::LakeDestination>(target, std::move(format));
}

}  // namespace lade

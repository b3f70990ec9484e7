#include "destinations/staged/clickhouse/family_staging.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "destinations/sql/lanes.h"
#include "destinations/sql/quarantine_table.h"
#include "destinations/staged/clickhouse/quarantine_build.h"
#include "model/names.h"

namespace lade::clickhouse {
namespace {

// Either may be empty.
std::string Either(const std::string& a, const std::string& b) {
  return a.empty() || b.empty() ? a + b : fmt::format("({} OR {})", a, b);
}

class FamilyStaging : public staged::Staging {
 public:
  FamilyStaging(ClickHouseConnection& connection, LoadPlan plan, std::string load_id, staged::NameStage name_stage)
      : connection_(connection),
        bench_(connection, std::move(name_stage)),
        plan_(std::move(plan)),
        load_id_(std::move(load_id)),
        quarantine_(QuarantineTable(connection, plan_.tables[0].name).name()),
        stored_(StorageOfFamily(connection, plan_)) {
    for (const TablePlan& table : plan_.tables) builds_.emplace_back(bench_, plan_, table, stored_);
    for (const TablePlan& table : plan_.tables) {
      std::vector<Column> columns;
      columns.reserve(table.columns.size());
      for (const ColumnPlan& column : table.columns) columns.push_back(column.column);
      OpenLane(columns);
    }
    OpenLane(QuarantineColumns());
  }

  ~FamilyStaging() override { connection_.uploader().Abandon(); }
  FamilyStaging(const FamilyStaging&) = delete;
  FamilyStaging& operator=(const FamilyStaging&) = delete;

  std::unique_ptr<EncodedBlock> Encode(FittedBlock block) const override {
    block.tables.push_back(std::move(block.quarantine));
    return lanes_.Encode(std::move(block.tables));
  }

  void Write(std::unique_ptr<EncodedBlock> block) override { lanes_.Write(std::move(block)); }

  staged::Prepared Prepare() override {
    if (!std::exchange(has_arrived_, true)) AwaitRows();
    std::optional<StagedRows> rows;
    if (plan_.staged && lanes_.rows(0) > 0) {
      rows.emplace(bench_, plan_, builds_[0].layout(), lane_tables_[0], lanes_.rows(0));
    }
    const bool removes = !plan_.removals.empty() && !builds_[0].layout().empties();
    removed_ = removes ? bench_.Count(bench_.Qualify(plan_.tables[0].name), IsRemoved(bench_.dialect(), plan_)) : 0;
    staged::Prepared prepared;
    for (size_t i = 0; i < builds_.size(); ++i) {
      TableResult& result = prepared.results.emplace_back(
          TableResult{.name = plan_.tables[i].name, .mode = plan_.job.mode, .rows = lanes_.rows(i)});
      if (auto step = i == 0 ? PrepareRoot(rows, result) : PrepareChild(i, rows, result))
        prepared.steps.push_back(*step);
      std::ranges::copy(builds_[i].layout().Warnings(), std::back_inserter(prepared.warnings));
    }
    const bool exists = stored_.contains(quarantine_.name);
    const QuarantineChange change{quarantine_, exists, IfFilled(builds_.size()), rows ? &*rows : nullptr, load_id_};
    if (auto step = BuildQuarantine(bench_, plan_, change)) prepared.steps.push_back(*step);
    prepared.has_quarantine = exists || change.arrivals;
    const bool creates = std::ranges::count(prepared.steps, staged::Step::Action::kCreate, &staged::Step::action) > 0;
    prepared.depends_on_rows = plan_.job.Empties() || removes || creates || !builds_[0].layout().keys().empty() ||
                               std::ranges::any_of(builds_, &TableBuild::has_read_rows);
    return prepared;
  }

  bool IsCurrent() override {
    const std::map<std::string, Storage> before = std::exchange(stored_, StorageOfFamily(connection_, plan_));
    const auto is_unchanged = [&](const std::string& name) {
      return before.contains(name) == stored_.contains(name) &&
             (!before.contains(name) || before.at(name).definition == stored_.at(name).definition);
    };
    for (const TablePlan& table : plan_.tables) {
      if (is_unchanged(table.name.name)) continue;
      throw staged::Overtaken("table " + table.name.ToString(), "its definition changed meanwhile");
    }
    return is_unchanged(quarantine_.name) && std::ranges::all_of(builds_, &TableBuild::IsCurrent);
  }

 private:
  void OpenLane(const std::vector<Column>& columns) {
    lanes_.Add(connection_.OpenBulk(bench_.Qualify(lane_tables_.emplace_back(bench_.NewName())), columns));
  }

  std::optional<TableName> IfFilled(size_t lane) const {
    return lanes_.rows(lane) > 0 ? std::optional(lane_tables_[lane]) : std::nullopt;
  }

  // They are counted, since a reply of "200 OK" has been known to hide a loss.
  void AwaitRows() {
    lanes_.Finish();
    for (size_t i = 0; i < lane_tables_.size(); ++i) {
      const bool is_plain = plan_.staged || i == builds_.size() || builds_[i].layout().KeepsEveryRow();
      if (!is_plain || lanes_.rows(i) == 0) continue;
      const int64_t found = bench_.Count(bench_.Qualify(lane_tables_[i]), "true");
      if (found == lanes_.rows(i)) continue;
      throw Error("table " + plan_.tables[0].name.ToString(),
                  fmt::format("{} were sent, but ClickHouse has {}", Counted(lanes_.rows(i), "row"), Grouped(found)),
                  "check the server's log, and any proxy in front of it");
    }
  }

  void CreateLaneTable(size_t lane) const {
    const ClickHouseDialect& dialect = bench_.dialect();
    if (lane == builds_.size()) return bench_.CreatePlain(lane_tables_[lane], QuarantineDefinitions(dialect));
    if (!plan_.staged) return builds_[lane].CreateFresh(lane_tables_[lane]);
    const TableLayout& layout = builds_[lane].layout();
    std::vector<std::string> definitions;
    for (const ColumnPlan& plan : plan_.tables[lane].columns) {
      // Keys have the table's own types, so that they compare as they will there. A deletion needs no other value.
      std::string type = dialect.TypeName(plan.column.type);
      if (plan.role == Role::kData || plan.role == Role::kKeyHash) type = fmt::format("Nullable({})", type);
      if (std::ranges::count(layout.keys(), plan.column.name) > 0) type = layout.NativeTypeOf(plan.column);
      definitions.push_back(dialect.Quote(plan.column.name) + " " + type);
    }
    bench_.CreatePlain(lane_tables_[lane], definitions);
  }

  std::optional<staged::Step> PrepareRoot(const std::optional<StagedRows>& rows, TableResult& result) {
    std::optional<TableName> fresh = IfFilled(0);
    if (rows) {
      result = rows->result();
      builds_[0].CreateFresh(fresh.emplace(bench_.NewName()));
      rows->CopyRoot(*fresh);
    }
    if (fresh && plan_.job.mode != Mode::kMerge) RefuseRepeatedKeys(*fresh, result.rows);
    result.deleted += removed_;
    const std::string keys = bench_.dialect().QuoteAll(builds_[0].layout().keys());
    // In a merge table, the rows that a removed one hides must go with it.
    std::string removal = removed_ == 0 ? "" : IsRemoved(bench_.dialect(), plan_);
    if (removed_ > 0 && !keys.empty()) removal = AmongRemoved(keys, keys);
    return builds_[0].Finish(fresh, Either(removal, rows ? rows->RootRemoval() : ""));
  }

  std::optional<staged::Step> PrepareChild(size_t index, const std::optional<StagedRows>& rows, TableResult& result) {
    const TablePlan& table = plan_.tables[index];
    std::optional<TableName> fresh = IfFilled(index);
    if (rows && fresh) {
      const std::string raw = bench_.Qualify(*fresh);
      std::vector<std::string> names;
      names.reserve(table.columns.size());
      for (const ColumnPlan& column : table.columns) names.push_back(column.column.name);
      builds_[index].CreateFresh(fresh.emplace(bench_.NewName()));
      bench_.Run(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2} WHERE {3}", bench_.Qualify(*fresh),
                             bench_.dialect().QuoteAll(names), raw, rows->ChildIsKept()));
      result.rows = bench_.Count(bench_.Qualify(*fresh), "true");
    }
    std::string removal = rows && table.existing ? rows->ChildRemoval() : "";
    if (removed_ > 0 && table.existing && plan_.tables[0].existing->Find(names::kId) != nullptr) {
      removal = Either(removal, AmongRemoved(names::kRootId, names::kId));
    }
    if (!removal.empty() && bench_.Count(bench_.Qualify(table.name), removal) == 0) removal.clear();
    return builds_[index].Finish(fresh, removal);
  }

  std::string AmongRemoved(std::string_view columns, std::string_view root_columns) const {
    return fmt::format("({}) IN (SELECT {} FROM {}{} WHERE {})", columns, root_columns,
                       bench_.Qualify(plan_.tables[0].name), builds_[0].layout().keys().empty() ? "" : " FINAL",
                       IsRemoved(bench_.dialect(), plan_));
  }

  // A merge table keeps one row for a key, so an append or a replace that repeats one would lose a row.
  void RefuseRepeatedKeys(const TableName& fresh, int64_t rows) const {
    const TableLayout& layout = builds_[0].layout();
    if (layout.keys().empty()) return;
    const TableName& root = plan_.tables[0].name;
    const std::string is_repeated =
        fmt::format("({0}) IN (SELECT {0} FROM {1}) AND NOT {2}", bench_.dialect().QuoteAll(layout.keys()),
                    bench_.Qualify(fresh), IsRemoved(bench_.dialect(), plan_));
    if (bench_.Count(bench_.Qualify(fresh), "true") == rows &&
        (layout.empties() || bench_.Count(bench_.Qualify(root), is_repeated) == 0)) {
      return;
    }
    throw Error(
        "table " + root.ToString(),
        fmt::format("it keeps one row for each ({}), and this load repeats one", fmt::join(layout.keys(), ", ")),
        "merge instead, or load into another table");
  }

  ClickHouseConnection& connection_;
  Workbench bench_;
  LoadPlan plan_;
  std::string load_id_;
  TableName quarantine_;
  std::map<std::string, Storage> stored_;
  std::vector<TableBuild> builds_;  // One for each of the plan's tables.
  // Likewise, and then the quarantine's. Each is created when its first rows arrive. For a plan that is not staged it
  // is laid out like the table that is loaded, so the rows are written once and then only moved.
  std::vector<TableName> lane_tables_;
  Lanes lanes_{[this](size_t lane) { CreateLaneTable(lane); }, 0};
  bool has_arrived_ = false;
  int64_t removed_ = 0;  // The stored root rows that the plan's removals name.
};

}  // namespace

std::map<std::string, Storage> StorageOfFamily(ClickHouseConnection& connection, const LoadPlan& plan) {
  const TableName& root = plan.tables[0].name;
  std::vector<std::string> names = {QuarantineTable(connection, root).name().name};
  for (const TablePlan& table : plan.tables) names.push_back(table.name.name);
  return connection.catalog().StorageOf(root.schema, names);
}

std::unique_ptr<staged::Staging> StageFamily(ClickHouseConnection& connection, const LoadPlan& plan,
                                             std::string load_id, staged::NameStage name_stage) {
  return std::make_unique<FamilyStaging>(connection, plan, std::move(load_id), std::move(name_stage));
}

}  // namespace lade::clickhouse

#include "shape/planning/planner.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "model/names.h"
#include "shape/fitting/converter.h"
#include "shape/planning/modes.h"
#include "shape/planning/naming.h"
#include "shape/planning/table_planner.h"

namespace lade {
namespace {

// Someone may have dropped Lade's table and made their own under its name.
bool StillLooksCreatedByLade(const SchemaRecord& record, const Table& root) {
  if (record.has_lineage) return root.Find(names::kLoadId) != nullptr;
  return std::ranges::all_of(record.tables[0].columns, [&](const auto& c) { return root.Find(c.name) != nullptr; });
}

SchemaRecord StartingRecord(const PlanRequest& request) {
  const TableFamily& family = request.family;
  const TableSettings& settings = request.job.settings;
  const Table* root = family.Find(family.name.name);
  SchemaRecord record = family.record.value_or(SchemaRecord{.tables = {{.name = family.name.name}}});
  if (root == nullptr) {
    record.tables[0].columns.clear();
    record = {.created_by_lade = true, .has_lineage = true, .tables = record.tables};
  } else if (record.created_by_lade && !StillLooksCreatedByLade(record, *root)) {
    record = {.tables = {{.name = family.name.name}}};
  }
  if (record.created_by_lade) {
    record.has_lineage = settings.lineage.value_or(record.has_lineage);
  } else {
    record.has_lineage = settings.schema_changes == SchemaPolicy::kWiden && settings.lineage.value_or(true);
  }
  record.expression_inputs = request.expression_inputs;
  return record;
}

std::set<Path> Containers(const Survey& survey, const SchemaRecord& record) {
  std::set<Path> containers;
  const auto add = [&](Path path) {
    for (; path.size() > 1; containers.insert(path)) path.pop_back();
  };
  const auto add_all = [&](const auto& tables) {
    for (const auto& table : tables) {
      add(table.path);
      for (const auto& column : table.columns) add(column.path);
    }
  };
  add_all(survey.tables);
  add_all(record.tables);
  return containers;
}

class Planner {
 public:
  explicit Planner(const PlanRequest& request)
      : request_(request),
        family_(request.family),
        plan_{.job = request.job, .is_final = request.survey.complete, .record = StartingRecord(request)},
        gate_(plan_, request.target, family_.Find(family_.name.name) != nullptr, plan_.record.created_by_lade),
        context_{request, plan_, gate_, plan_.record.created_by_lade, Containers(request.survey, plan_.record)} {}

  LoadPlan Plan() && {
    const TableSurvey& root = request_.survey.tables[0];
    if (root.rows == 0 && !request_.survey.complete) throw PlanOutdated();
    AddTable({}, family_.name.name);
    if (!plan_.tables[0].existing && plan_.job.settings.create_table == false) {
      throw Error("table " + family_.name.ToString(), "it does not exist, and createTable is false",
                  "create it, or leave createTable out");
    }
    if (root.rows > 0 || !root.columns.empty() || request_.survey.tables.size() > 1) PlanMentionedTables();
    for (const RecordedTable& recorded : plan_.record.tables) {
      const auto is_it = [&](const TablePlan& table) { return table.name.name == recorded.name; };
      if (family_.Find(recorded.name) != nullptr && std::ranges::none_of(plan_.tables, is_it)) {
        AddTable(recorded.path, recorded.name);
      }
    }
    NoteDroppedSourceColumns();
    PlanMode(request_, context_.owned, plan_);
    // A change that no rollback takes back is made once, with all the input in view.
    const auto is_altered = [](const TablePlan& table) { return !table.changes.empty(); };
    if (!request_.target.transactional_ddl && !plan_.is_final && std::ranges::any_of(plan_.tables, is_altered)) {
      throw PlanOutdated();
    }
    return std::move(plan_);
  }

 private:
  void AddTable(const Path& path, const std::string& name) {
    const Table* existing = family_.Find(name);
    plan_.tables.push_back({.path = path,
                            .name = {family_.name.schema, name},
                            .existing = existing != nullptr ? std::optional(*existing) : std::nullopt});
  }

  RecordedTable& RecordOf(const TablePlan& table) {
    auto& tables = plan_.record.tables;
    const auto found = std::ranges::find(tables, table.name.name, &RecordedTable::name);
    return found != tables.end() ? *found : tables.emplace_back(RecordedTable{table.name.name, table.path});
  }

  std::vector<std::string> NameChildren() const {
    Naming naming{.reserved = family_.neighbours, .max_bytes = request_.target.max_name_bytes};
    naming.reserved.push_back(FitName(family_.name.name + std::string(names::kQuarantineSuffix), naming.max_bytes));
    for (const RecordedTable& table : plan_.record.tables) naming.recorded[table.path] = table.name;
    for (const TableSurvey& table : std::span(request_.survey.tables).subspan(1)) {
      const std::string suffix = TableSuffixFor(table.path);
      const std::string name =
          family_.name.name + "__" + (plan_.job.settings.snake_case == true ? SnakeCase(suffix) : suffix);
      naming.wishes.push_back({table.path, PlainTableName(name, request_.target)});
    }
    return AssignNames(naming);
  }

  bool AdmitChild(const TableSurvey& survey, const std::string& name) {
    const Path parent = ParentOf(survey.path);
    const bool is_orphan = plan_.vacant.contains(parent) && !parent.empty() && !Mentions(parent);
    if (plan_.ignored.contains(parent)) {
      plan_.ignored.insert(survey.path);
    } else if (!is_orphan && (family_.Find(name) != nullptr || !plan_.tables[0].existing)) {
      return true;
    } else if (is_orphan || (survey.rows == 0 && !gate_.is_open())) {
      plan_.vacant.insert(survey.path);
    } else {
      const std::string place = fmt::format("table {}, list {}", family_.name.ToString(), Dotted(survey.path));
      if (gate_.AllowAddition(place, "add table " + name, "keep lists whole with `nested: keep`, ")) return true;
      plan_.ignored.insert(survey.path);
    }
    return false;
  }

  bool Mentions(const Path& table) const { return std::ranges::count(plan_.tables, table, &TablePlan::path) > 0; }

  void PlanMentionedTables() {
    const std::vector<std::string> names = NameChildren();
    std::vector<const TableSurvey*> surveys = {request_.survey.tables.data()};
    for (size_t i = 1; i < request_.survey.tables.size(); ++i) {
      const TableSurvey& survey = request_.survey.tables[i];
      if (!AdmitChild(survey, names[i - 1])) continue;
      AddTable(survey.path, names[i - 1]);
      surveys.push_back(&survey);
    }
    std::set<Path> parents;
    for (const TablePlan& table : std::span(plan_.tables).subspan(1)) parents.insert(ParentOf(table.path));
    for (size_t i = 0; i < surveys.size(); ++i)
      PlanTable(*surveys[i], parents.contains(surveys[i]->path), plan_.tables[i]);
  }

  void PlanTable(const TableSurvey& survey, bool has_children, TablePlan& table) {
    const std::string place = "table " + table.name.ToString();
    if (!table.existing && !family_.cannot_create.empty()) {
      throw Error(place, "permission denied: it cannot be created, since " + family_.cannot_create,
                  "grant CREATE, or create the table yourself");
    }
    if (!table.existing && !plan_.tables[0].existing) gate_.Note("create table " + table.name.name);
    if (table.existing && !family_.record) gate_.Note("take up the existing table " + table.name.name);
    TablePlanner planner(context_, table, RecordOf(table));
    planner.PlanData(survey);
    planner.PlanOwnColumns(has_children);

    const auto adds = std::ranges::count(table.changes, ColumnChange::Action::kAdd, &ColumnChange::action);
    const size_t columns =
        table.existing ? table.existing->columns.size() + static_cast<size_t>(adds) : table.columns.size();
    if (columns > request_.target.max_columns) {
      throw Error(
          place,
          fmt::format("it needs {}, over the limit of {} in {}", Counted(static_cast<int64_t>(columns), "column"),
                      Grouped(static_cast<int64_t>(request_.target.max_columns)), request_.target.name),
          "exclude some, or keep an object whole with --column PATH:json");
    }
    if (table.columns.empty()) throw Error(place, "the records have no column to load", "check include and exclude");
  }

  void NoteDroppedSourceColumns() {
    if (!request_.survey.declares_types) return;
    std::set<std::string> present;
    for (const TableSurvey& table : request_.survey.tables) {
      for (const ColumnSurvey& column : table.columns) present.insert(FoldName(Display(column.origin)));
    }
    for (const Path& path : request_.excluded) present.insert(FoldName(Display(path)));
    // Something above it may be excluded, or kept whole.
    const auto is_present = [&](std::string source) {
      while (!present.contains(source)) {
        const size_t step = source.find_last_of(".[");
        if (step == std::string::npos) return false;
        source.resize(step);
      }
      return true;
    };
    for (RecordedTable& table : plan_.record.tables) {
      for (RecordedColumn& column : table.columns) {
        if (!column.source_type || is_present(FoldName(column.source))) continue;
        gate_.NoteBreaking(fmt::format("the source dropped {}", column.source));
        column.source_type.reset();
      }
    }
  }

  const PlanRequest& request_;
  const TableFamily& family_;
  LoadPlan plan_;
  ChangeGate gate_;
  TablePlanner::Context context_;
};

}  // namespace

LoadPlan PlanLoad(const PlanRequest& request) { return Planner(request).Plan(); }

std::vector<std::string> PathsStoredWhole(const TableFamily& family) {
  std::vector<std::string> paths;
  for (const RecordedTable& recorded : family.record ? std::span(family.record->tables) : std::span<RecordedTable>()) {
    const Table* table = family.Find(recorded.name);
    for (const RecordedColumn& column : recorded.columns) {
      const Column* stored = table != nullptr ? table->Find(column.name) : nullptr;
      if (stored != nullptr && stored->type.kind == Kind::kJson) paths.push_back(ReplaceAll(column.source, "[]", ""));
    }
  }
  if (const Table* root = family.Find(family.name.name)) {
    for (const Column& column : root->columns) {
      if (column.type.kind == Kind::kJson || column.item) paths.push_back(column.name);
    }
  }
  return paths;
}

}  // namespace lade

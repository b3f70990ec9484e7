#include "engine/verify.h"

#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "engine/fetch_ahead.h"
#include "engine/run_context.h"
#include "engine/stored_rows.h"
#include "engine/table_load.h"
#include "model/names.h"
#include "shape/expr/calculator.h"
#include "shape/mapping/metadata.h"

namespace lade {
namespace {

using Side = Comparison::Side;

// Whether a column says when and how a row was loaded, rather than what the source holds.
bool DescribesTheLoad(const ColumnPlan& plan, const Mapping& mapping) {
  if (!plan.survey.origin.empty()) return false;
  const auto field = std::ranges::find(mapping.calculated, plan.survey.path[0], &CalculatedField::name);
  if (field == mapping.calculated.end()) return plan.column.name.starts_with("_ds_");
  return std::ranges::any_of(ColumnsNamedByExpression(field->expression), [](const std::string& name) {
    return name.starts_with(kMetadataPrefix) && name != "_meta.source_table";
  });
}

// One of a plan's tables on its way to a verdict.
struct Compared {
  std::vector<size_t> sources;  // For each of the comparison's columns, the plan's.
  std::vector<size_t> absent;   // Planned columns that the table lacks.
  std::vector<bool> absent_has_values;
  std::unique_ptr<Comparison> comparison;
};

Compared PrepareComparison(const LoadPlan& plan, const TablePlan& table) {
  const bool is_root = table.path.empty();
  Compared compared;
  Comparison::Layout layout{.merges = is_root && plan.job.mode == Mode::kMerge};
  const auto add = [&](size_t column) {
    compared.sources.push_back(column);
    layout.columns.push_back(table.columns[column].column);
    return layout.columns.size() - 1;
  };
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const ColumnPlan& column = table.columns[i];
    if (column.role != Role::kListIndex && (column.role != Role::kData || DescribesTheLoad(column, plan.job.mapping)))
      continue;
    if (table.existing && table.existing->Find(column.column.name) == nullptr) {
      compared.absent.push_back(i);
    } else if (const size_t added = add(i); is_root && std::ranges::count(plan.keys, i) > 0) {
      layout.keys.push_back(added);
    }
  }
  layout.compared = layout.columns.size();
  if (const ColumnPlan* version = layout.merges ? table.Find(names::kVersion) : nullptr) {
    layout.ranking.push_back(add(static_cast<size_t>(version - table.columns.data())));
  }
  if (layout.merges && plan.cursor) layout.ranking.push_back(add(*plan.cursor));
  compared.absent_has_values.resize(compared.absent.size());
  compared.comparison = std::make_unique<Comparison>(std::move(layout));
  return compared;
}

// Takes the rows that a load would write.
class SourceSide : public BlockWriter {
 public:
  explicit SourceSide(const LoadPlan& plan) : plan_(plan) {
    for (const TablePlan& table : plan.tables) tables_.push_back(PrepareComparison(plan, table));
  }

  std::vector<Compared>& tables() { return tables_; }

  std::unique_ptr<EncodedBlock> Encode(FittedBlock block) const override {
    auto encoded = std::make_unique<Summaries>();
    for (size_t t = 0; t < tables_.size(); ++t) {
      const FittedTable& fitted = block.tables[t];
      std::vector<Comparison::Row>& rows = encoded->rows.emplace_back();
      if (fitted.rows == 0) continue;
      std::vector<TypedArray> values;
      for (const size_t column : tables_[t].sources) values.push_back(fitted.columns[column]);
      const ColumnPlan* flag = plan_.tables[t].Find(Role::kIsDeletion);
      const auto* deletions =
          flag == nullptr ? nullptr
                          : fitted.columns[static_cast<size_t>(flag - plan_.tables[t].columns.data())].array.get();
      for (int64_t row = 0; row < fitted.rows; ++row) {
        const bool is_deletion = deletions != nullptr && static_cast<const arrow::BooleanArray*>(deletions)->Value(row);
        rows.push_back(tables_[t].comparison->Summarize(Side::kSource, values, static_cast<size_t>(row), is_deletion));
      }
      for (size_t i = 0; i < tables_[t].absent.size(); ++i) {
        if (fitted.columns[tables_[t].absent[i]].array->null_count() < fitted.rows) encoded->filled.emplace_back(t, i);
      }
    }
    return encoded;
  }

  void Write(std::unique_ptr<EncodedBlock> block) override {
    const auto& encoded = static_cast<const Summaries&>(*block);
    for (size_t t = 0; t < tables_.size(); ++t) {
      for (const Comparison::Row& row : encoded.rows[t]) tables_[t].comparison->Add(Side::kSource, row);
    }
    for (const auto& [table, column] : encoded.filled) tables_[table].absent_has_values[column] = true;
  }

 private:
  struct Summaries : EncodedBlock {
    std::vector<std::vector<Comparison::Row>> rows;  // For each table.
    std::vector<std::pair<size_t, size_t>> filled;   // Absent columns that have a value here.
  };

  const LoadPlan& plan_;
  std::vector<Compared> tables_;
};

TableVerdict Judge(const TablePlan& table, Compared& compared, DatabaseReader& target, size_t most_differences) {
  TableVerdict verdict{.name = table.name};
  Comparison& comparison = *compared.comparison;
  std::vector<Column> columns = comparison.layout().columns;
  columns.resize(comparison.layout().compared);
  if (!table.existing) {
    verdict.problems.emplace_back("the target has no such table");
  } else {
    // Without a column to compare, its rows are still counted.
    if (columns.empty()) columns.push_back(table.existing->columns.at(0));
    ScanStored(target, table.name, columns, [&](std::span<const TypedArray> values, size_t rows) {
      for (size_t row = 0; row < rows; ++row)
        comparison.Add(Side::kTarget, comparison.Summarize(Side::kTarget, values, row, false));
    });
  }
  for (size_t i = 0; i < compared.absent.size(); ++i) {
    if (compared.absent_has_values[i])
      verdict.problems.push_back("the target has no column " + table.columns[compared.absent[i]].column.name);
  }
  comparison.Conclude(table.existing ? most_differences : 0, verdict);
  return verdict;
}

// Nothing is written, so nothing that would keep a load from writing matters.
TableFamily AsIfWritable(TableFamily family) {
  family.cannot_create.clear();
  family.is_empty = false;
  for (auto& [name, table] : family.tables) {
    table.missing_privileges.clear();
    table.references.clear();
    table.refusal.clear();
    table.can_alter = table.has_triggers = true;
  }
  return family;
}

class TargetVerifier {
 public:
  TargetVerifier(const RunContext& run, const TargetJobs& work, size_t most_differences)
      : run_(run),
        most_differences_(most_differences),
        reader_(run.wiring.reader(work.target)),
        destination_(run.wiring.destination(work.target)),
        verdict_{work.target.address, destination_->DefaultSchema()},
        load_(destination_->Begin(LoadRequestFor(run, work, *destination_))) {
    for (const SourcedJob& sourced : work.jobs) Add(sourced);
  }

  TargetVerdict verdict() && { return std::move(verdict_); }

 private:
  void Add(const SourcedJob& sourced) {
    TableJob job = sourced.job;
    if (run_.pipeline.source.kind == SourceKind::kCdc && job.mode != Mode::kMerge) {
      run_.warnings.Add(fmt::format("table {}: not compared, as it is a log of changes", job.table.ToString()));
      return;
    }
    if (job.mode == Mode::kReplace) job.mode = Mode::kAppend;
    if (job.settings.schema_changes != SchemaPolicy::kIgnore) job.settings.schema_changes = SchemaPolicy::kWiden;
    job.settings.create_table.reset();
    job.settings.max_quarantined.reset();
    const TableFamily family = AsIfWritable(load_->Inspect(job));
    const std::unique_ptr<Extract> all =
        run_.source->Open({.tables = sourced.sources, .mode = Mode::kReplace, .starts_over = true}, run_.warnings);
    try {
      Compare(job, family, *all, false);
    } catch (const PlanOutdated&) {
      Compare(job, family, *all, true);
    }
  }

  void Compare(const TableJob& job, const TableFamily& family, const Extract& all, bool whole_survey) {
    const LoadContext context{*load_, destination_->capabilities(), LoadStamp::Now(run_.run_id), run_.options,
                              run_.warnings};
    TableLoad table(context, job, family, all, whole_survey);
    SourceSide source(table.plan());
    const int64_t misfits = table.Feed(source);
    const std::vector<TablePlan>& plans = table.plan().tables;
    TableVerdict root = Judge(plans[0], source.tables()[0], *reader_, most_differences_);
    if (misfits > 0) root.problems.push_back(Counted(misfits, "record") + " of the source cannot be stored in it");
    const bool has_losers = verdict_.tables.emplace_back(std::move(root)).collapsed > 0;
    if (has_losers && plans.size() > 1) {
      run_.warnings.Add(
          fmt::format("table {}: its children are not compared, as the source repeats keys", family.name.ToString()));
    }
    for (size_t t = 1; t < plans.size() && !has_losers; ++t) {
      verdict_.tables.push_back(Judge(plans[t], source.tables()[t], *reader_, most_differences_));
    }
  }

  const RunContext& run_;
  size_t most_differences_;
  std::shared_ptr<DatabaseReader> reader_;
  std::unique_ptr<Destination> destination_;
  TargetVerdict verdict_;
  std::unique_ptr<Load> load_;
};

}  // namespace

std::vector<TargetVerdict> Verify(const Pipeline& pipeline, const RunOptions& options, const Wiring& wiring,
                                  size_t most_differences, Warnings& warnings) {
  RunOptions looking = options;
  looking.dry_run = true;
  const std::unique_ptr<Source> source = wiring.source(pipeline);
  const RunContext run{pipeline, NewId(), source.get(), looking, wiring, warnings};
  RecallTables(run);
  const std::vector<TargetJobs> groups = KeepOnly(ResolveJobs(pipeline, *source, warnings), options.only);
  source->Check(SourcesOf(groups));
  source->Prepare(SourcesOf(groups));
  std::vector<TargetVerdict> verdicts;
  verdicts.reserve(groups.size());
  for (const TargetJobs& group : groups) verdicts.push_back(TargetVerifier(run, group, most_differences).verdict());
  return verdicts;
}

}  // namespace lade

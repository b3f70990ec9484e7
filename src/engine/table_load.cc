#include "engine/table_load.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/ordered_map.h"
#include "base/text.h"
#include "engine/spread/spread_table.h"
#include "shape/fitting/converter.h"
#include "shape/planning/increments.h"

namespace lade {

TableLoad::TableLoad(const LoadContext& context, const TableJob& job, TableFamily family, const Extract& extract,
                     bool whole_survey, std::unique_ptr<MissingKeys> missing, SpreadTable* spread)
    : context_(context),
      job_(job),
      family_(std::move(family)),
      extract_(extract),
      missing_(std::move(missing)),
      spread_(spread) {
  if (whole_survey || !PlanFromStart()) Plan(true);
}

bool TableLoad::PlanFromStart() try {
  Plan(false);
  return true;
} catch (const PlanOutdated&) {
  return false;
} catch (const Error& error) {
  // A key that is missing so far, or a type that an expression does not take, may yet turn out well.
  const bool is_certain = error.kind() != ErrorKind::kFailed && error.kind() != ErrorKind::kUsage;
  if (is_certain || (input_ && input_->survey().complete)) throw;
  return false;
}

void TableLoad::Plan(bool whole_survey) {
  input_.reset();
  const SurveyOrders orders{job_.spelling, whole_survey,
                            [this](int64_t rows, int64_t bytes) { Report(Progress::Stage::kSurveying, rows, bytes); }};
  SurveyElsewhere elsewhere;
  if (spread_ != nullptr) elsewhere = [&](const Shaping& shaping) { return spread_->SurveyOf(shaping, whole_survey); };
  input_ = std::make_unique<ShapedInput>(job_, extract_, family_, orders, context_.stamp.started_micros, context_.kept,
                                         elsewhere);
  const PlanRequest request{
      job_, input_->survey(), family_, context_.target, input_->excluded(), input_->expression_inputs()};
  plan_ = PlanIncrement(request);
  if (NoticeFilledColumns()) plan_ = PlanIncrement(request);
  // An approval is for exactly the changes shown, so they must be all of them.
  if (!plan_.needs_approval.empty() && !plan_.is_final) throw PlanOutdated();
  plan_.warnings.insert(plan_.warnings.end(), input_->warnings().begin(), input_->warnings().end());
}

// A column that has had only NULLs from Lade takes its type from its first values, unless someone else filled it.
bool TableLoad::NoticeFilledColumns() {
  if (job_.Empties()) return false;
  const size_t before = family_.filled.size();
  for (const TablePlan& table : plan_.tables) {
    for (const ColumnChange& change : table.changes) {
      if (change.action == ColumnChange::Action::kRetype && context_.load.HoldsValues(table.name, change.column.name)) {
        family_.filled.emplace(table.name.name, change.column.name);
      }
    }
  }
  return family_.filled.size() > before;
}

bool TableLoad::ChangesNothing() const {
  const Survey& survey = input_->survey();
  return survey.complete && survey.declares_types && survey.tables[0].rows == 0 && !ChangesRecord() &&
         !job_.Empties() && plan_.removals.empty() && (!missing_ || missing_->empty());
}

void TableLoad::Report(Progress::Stage stage, int64_t rows, int64_t bytes) const {
  context_.options.on_progress({job_.table.ToString(), stage, rows, bytes, extract_.total_bytes()});
}

Tally TableLoad::Move(BlockWriter* writer) {
  const bool strict = context_.options.strict;
  const std::unique_ptr<PieceReader> reader = spread_ == nullptr ? input_->Read() : nullptr;
  // First, so that a row wins over the deletion of a key that only the target takes to be the same.
  const std::unique_ptr<PieceReader> deletions = missing_ ? missing_->Read(plan_) : nullptr;
  const auto pieces = [&] {
    std::optional<Piece> piece = deletions ? deletions->Next() : std::nullopt;
    return piece || !reader ? std::move(piece) : reader->Next();
  };
  Tally total =
      MoveRows(pieces, Fitter(plan_, context_.target, context_.stamp), writer, UsableCores(), [&](const Tally& so_far) {
        CheckQuarantine(so_far, plan_, strict, false);
        Report(Progress::Stage::kLoading, so_far.rows, so_far.bytes);
      });
  if (spread_ != nullptr) total.Add(spread_->tally());
  total.table_rows.resize(plan_.tables.size());
  CheckQuarantine(total, plan_, strict, true);
  return total;
}

void TableLoad::Order() { spread_->Order(input_->shaping(), plan_, context_.target); }

std::vector<TableResult> TableLoad::Write() {
  if (spread_ != nullptr) spread_->CheckPlan(plan_);
  const std::unique_ptr<TableWriter> writer = context_.load.Write(plan_, family_);
  const Tally tally = Move(writer.get());
  if (spread_ != nullptr) spread_->Deliver(*writer);
  Report(Progress::Stage::kApplying, tally.rows, tally.bytes);
  std::vector<std::string> warnings = plan_.warnings;
  std::vector<TableResult> results = writer->Finish(warnings);
  results[0].quarantined = tally.quarantined;
  results[0].filtered = tally.filtered;
  if (tally.quarantined > 0) {
    warnings.push_back(fmt::format("{} {} quarantine; the first is {}: {}", Counted(tally.quarantined, "record"),
                                   job_.is_replay ? "stayed in" : "went to", tally.first_fault.place,
                                   tally.first_fault.text));
  }
  for (const std::string& warning : warnings) context_.warnings.Add(warning);
  return results;
}

TablePreview TableLoad::Preview() {
  TablePreview preview = context_.load.Preview(plan_);
  // A merge of nothing is planned as an append. A mode that the destination chose stands.
  if (preview.plan.job.mode == plan_.job.mode) preview.plan.job.mode = job_.mode;
  const Tally tally = Move(nullptr);
  preview.rows = tally.table_rows;
  preview.quarantined = tally.quarantined;
  for (const std::string& warning : plan_.warnings) context_.warnings.Add(warning);
  return preview;
}

}  // namespace lade

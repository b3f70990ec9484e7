#include "engine/spread/spread_table.h"

#include <algorithm>

#include "base/error.h"

namespace lade {
namespace {

// The columns of no rows stand for rows that have them all.
Surveyed AsIfFilled(Surveyed found) {
  for (TableSurvey& table : found.survey.tables) {
    table.rows = 1;
    for (ColumnSurvey& column : table.columns) column.mentions = 1;
  }
  return found;
}

}  // namespace

std::unique_ptr<SpreadTable> SpreadTable::Of(const SpreadLoad& load, std::unique_ptr<Extract> extract,
                                             const Selection& selection) {
  const Cluster& cluster = load.cluster();
  if (cluster.has_rows) return std::make_unique<SpreadTable>(load, std::move(extract), std::vector<std::string>());
  const Scouts scouts = [&](const std::vector<std::string>& errands) {
    std::vector<std::string> reports;
    for (Answer& answer : load.Run({.work = Orders::Work::kScout}, errands))
      reports.push_back(std::move(answer.report));
    return reports;
  };
  std::vector<std::string> splits =
      extract->Divide({selection, load.warnings(), cluster.slots, cluster.split_bytes, scouts});
  return splits.empty() ? nullptr : std::make_unique<SpreadTable>(load, std::move(extract), std::move(splits));
}

Surveyed SpreadTable::SurveyOf(const Shaping& shaping, bool whole) {
  const std::pair key(DigestOf(shaping), whole);
  if (const auto known = surveys_.find(key); known != surveys_.end()) return known->second;
  Surveyed found = Ask(shaping, whole);
  // Among so many untyped values one is likely to change the plan, and staging would then have been for nothing.
  if (!found.survey.complete && !found.survey.declares_types) found = SurveyOf(shaping, true);
  return surveys_[key] = std::move(found);
}

Surveyed SpreadTable::Ask(const Shaping& shaping, bool whole) const {
  if (load_.cluster().has_rows) return AsIfFilled(SurveyShaped(*extract_, shaping, true, 1));
  const Orders orders{.work = whole ? Orders::Work::kSurveyAll : Orders::Work::kSurveyStart, .shaping = shaping};
  Surveyed all;
  for (Answer& answer : load_.Run(orders, whole ? splits_ : std::vector{splits_[0]})) {
    all.survey.Merge(answer.surveyed.survey);
    all.survey.complete = whole || (splits_.size() == 1 && answer.surveyed.survey.complete);
    all.excluded.merge(answer.surveyed.excluded);
  }
  return all;
}

void SpreadTable::Order(const Shaping& shaping, const LoadPlan& plan, const Capabilities& capabilities) {
  orders_ = {.work = Orders::Work::kStage, .shaping = shaping, .staging = load_.OrdersFor(plan, capabilities)};
}

void SpreadTable::Stage() {
  if (!orders_) return;
  answers_ = load_.Run(*orders_, splits_);
  std::vector<std::string> findings;
  for (Answer& answer : answers_) {
    tally_.Add(answer.tally);
    findings.push_back(std::move(answer.findings));
  }
  extract_->Gather(findings);
}

void SpreadTable::CheckPlan(const LoadPlan& plan) const {
  const Digest fit = FitOf(plan);
  if (orders_ && std::ranges::all_of(answers_, [&](const Answer& answer) { return answer.fit == fit; })) return;
  throw Error("table " + plan.tables[0].name.ToString(), "its columns changed while executors staged its rows",
              "run it again", ErrorKind::kConflict);
}

void SpreadTable::Deliver(TableWriter& writer) {
  if (!orders_) return;
  std::vector<std::string> parcels;
  for (Answer& answer : answers_) {
    parcels.push_back(std::move(answer.parcel));
    for (FittedTable& records : answer.quarantined) {
      writer.Write(writer.Encode({std::vector<FittedTable>(orders_->staging.plan.tables.size()), std::move(records)}));
    }
  }
  load_.DepotOf(orders_->staging).Deliver(parcels, writer);
}

}  // namespace lade

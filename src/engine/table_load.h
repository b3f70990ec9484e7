#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/warnings.h"
#include "destinations/destination.h"
#include "engine/missing_keys.h"
#include "engine/row_mover.h"
#include "engine/run_options.h"
#include "engine/shaped_input.h"
#include "model/result.h"
#include "shape/fitting/fitter.h"

namespace lade {

class SpreadTable;

// What the tables of one load share.
struct LoadContext {
  Load& load;
  const Capabilities& target;
  LoadStamp stamp;
  const RunOptions& options;
  Warnings& warnings;
  KeptResults* kept = nullptr;
};

// Plans one table and its children, and moves their rows.
class TableLoad {
 public:
  // Plans from the start of the input, unless `whole_survey` is set or that start is not enough to decide.
  // With `spread`, other processes read the extract.
  TableLoad(const LoadContext& context, const TableJob& job, TableFamily family, const Extract& extract,
            bool whole_survey, std::unique_ptr<MissingKeys> missing = nullptr, SpreadTable* spread = nullptr);

  const LoadPlan& plan() const { return plan_; }
  // Whether writing changes what the target knows about the table's shape.
  bool ChangesRecord() const { return !plan_.changes.empty() || family_.record != plan_.record; }

  // Whether there is neither a row to write or remove, nor a change of shape.
  bool ChangesNothing() const;

  // The root's result comes first. Throws PlanOutdated if later input shows a plan made from its start to be wrong.
  std::vector<TableResult> Write();
  // Tells the spread table what to stage. A later load of it then writes that.
  void Order();
  TablePreview Preview();
  // Gives the rows to a writer that is not the target's, and returns how many records do not fit.
  int64_t Feed(BlockWriter& writer) { return Move(&writer).quarantined; }

 private:
  void Plan(bool whole_survey);
  // False if only all of the input can decide.
  bool PlanFromStart();
  bool NoticeFilledColumns();
  Tally Move(BlockWriter* writer);
  void Report(Progress::Stage stage, int64_t rows, int64_t bytes) const;

  const LoadContext& context_;
  const TableJob& job_;
  TableFamily family_;
  const Extract& extract_;
  std::unique_ptr<MissingKeys> missing_;
  SpreadTable* spread_;
  std::unique_ptr<ShapedInput> input_;
  LoadPlan plan_;
};

}  // namespace lade

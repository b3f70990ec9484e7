#pragma once

#include <memory>
#include <vector>

#include "engine/spread/spread_table.h"

namespace lade {

// Whether a cluster is to stage the run's rows.
bool IsSpread(const RunContext& run);
// Whether those rows can be staged only once, so that a load cannot start over.
bool CannotRepeat(const RunContext& run);

// All of a spread load that comes before its locks are taken.
class Rehearsal {
 public:
  Rehearsal(const RunContext& run, const TargetJobs& work, LoadRequest request)
      : run_(run), work_(work), load_(run, work.target, std::move(request)) {}

  const SpreadLoad& load() const { return load_; }

  // Both keep `current` at the job that they are working on. Jobs from `first_whole_survey` on are surveyed whole.
  void Plan(Destination& destination, size_t first_whole_survey, size_t& current);
  void Stage(size_t& current);

  // Null if the load is to read that job's records itself. Throws if `state` is not what the rehearsal found.
  SpreadTable* TableAt(size_t job, const StateEntries& state) const;

 private:
  struct Table {
    StateEntries state;
    std::unique_ptr<SpreadTable> spread;
  };

  const RunContext& run_;
  const TargetJobs& work_;
  SpreadLoad load_;
  std::vector<Table> tables_;  // None if the run has finished already.
};

}  // namespace lade

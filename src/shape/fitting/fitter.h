#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/hash.h"
#include "model/plan.h"
#include "shape/fitting/converter.h"

namespace lade {

// The subject of a deletion flag in a table without `_ds_deleted`.
inline constexpr size_t kNoSubject = SIZE_MAX;

// What every row of one load shares.
struct LoadStamp {
  std::string id;
  int64_t started_micros = 0;
  std::optional<size_t> split;  // Whose rows these are, if other processes fit the rest.

  static LoadStamp Now(std::string id);
};

// Turns blocks into rows of the planned tables. A record goes whole, with all its child rows, either there or into
// quarantine.
class Fitter {
 public:
  Fitter(const LoadPlan& plan, const Capabilities& target, LoadStamp stamp);

  // `index` is the block's place in the load. Safe to call from several threads. May throw PlanOutdated.
  FittedBlock Fit(const RecordBlock& block, size_t index) const;

 private:
  class Work;

  const LoadPlan& plan_;
  FitRules rules_;
  FitRules final_rules_;  // For keys to delete, which no survey saw.
  LoadStamp stamp_;
  Digest id_seed_;
  std::map<Path, size_t> tables_;
  std::map<Path, size_t> columns_;  // Each within its own table.
};

}  // namespace lade

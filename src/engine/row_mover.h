#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "destinations/destination.h"
#include "shape/fitting/fitter.h"

namespace lade {

struct Tally {
  int64_t rows = 0;
  int64_t quarantined = 0;
  int64_t filtered = 0;
  int64_t bytes = 0;
  Located first_fault;
  std::vector<int64_t> table_rows;

  // `later` is of records that come later in the source.
  void Add(const Tally& later);
};

// Throws if the records so far, or all of them, have put too many into quarantine.
void CheckQuarantine(const Tally& tally, const LoadPlan& plan, bool strict, bool is_final);

// Decodes, fits and encodes pieces on `threads` workers, and writes them in order. `on_block` gets the running total
// before each is written. Without a writer, they are only counted.
Tally MoveRows(const std::function<std::optional<Piece>()>& pieces, const Fitter& fitter, BlockWriter* writer,
               size_t threads, const std::function<void(const Tally&)>& on_block);

}  // namespace lade

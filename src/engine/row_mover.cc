#include "engine/row_mover.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/ordered_map.h"
#include "base/text.h"

namespace lade {

void Tally::Add(const Tally& later) {
  rows += later.rows;
  quarantined += later.quarantined;
  filtered += later.filtered;
  bytes += later.bytes;
  table_rows.resize(std::max(table_rows.size(), later.table_rows.size()));
  std::ranges::transform(table_rows, later.table_rows, table_rows.begin(), std::plus());
  if (first_fault.text.empty()) first_fault = later.first_fault;
}

void CheckQuarantine(const Tally& tally, const LoadPlan& plan, bool strict, bool is_final) {
  constexpr QuarantineLimit kForReplace{.amount = 10, .is_percent = true};
  if (tally.quarantined == 0) return;
  const std::string& place = tally.first_fault.place;
  const std::string& reason = tally.first_fault.text;
  if (strict) throw Error(place, reason, "correct the record, or leave out --strict to quarantine it");
  if (plan.job.is_replay || (!plan.job.settings.max_quarantined && !plan.job.Empties())) return;

  const QuarantineLimit limit = plan.job.settings.max_quarantined.value_or(kForReplace);
  const int64_t records = tally.rows + tally.quarantined;
  const auto count = static_cast<double>(tally.quarantined);
  if (limit.is_percent ? !is_final || count * 100 <= limit.amount * static_cast<double>(records)
                       : count <= limit.amount)
    return;
  throw Error("table " + plan.tables[0].name.ToString(),
              fmt::format("{} of {} would be quarantined, over the limit of {}{}; the first is {}: {}",
                          Grouped(tally.quarantined), Counted(records, "record"), limit.amount,
                          limit.is_percent ? "%" : "", place, reason),
              "correct the records, or raise maxQuarantined (--max-quarantined)");
}

Tally MoveRows(const std::function<std::optional<Piece>()>& pieces, const Fitter& fitter, BlockWriter* writer,
               size_t threads, const std::function<void(const Tally&)>& on_block) {
  struct Moved {
    Tally tally;
    std::unique_ptr<EncodedBlock> block;
  };
  const auto fit = [&](const Piece& piece, size_t index) {
    const RecordBlock block = piece();
    FittedBlock fitted = fitter.Fit(block, index);
    Moved moved{
        {fitted.tables[0].rows, fitted.quarantine.rows, fitted.filtered, block.source_bytes, fitted.first_fault}};
    for (const FittedTable& table : fitted.tables) moved.tally.table_rows.push_back(table.rows);
    if (writer != nullptr) moved.block = writer->Encode(std::move(fitted));
    return moved;
  };
  OrderedMap<Piece, Moved> blocks(pieces, fit, threads);
  Tally total;
  while (std::optional<Moved> moved = blocks.Next()) {
    ThrowIfInterrupted();
    total.Add(moved->tally);
    on_block(total);
    if (writer != nullptr) writer->Write(std::move(moved->block));
  }
  return total;
}

}  // namespace lade

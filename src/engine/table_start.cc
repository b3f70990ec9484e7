#include "engine/table_start.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "model/file_target.h"
#include "model/lake_target.h"
#include "model/names.h"

namespace lade {
namespace {

// For a target that can do nothing else. A mode that nobody asked for gives way, and any other is refused.
void KeepToAppending(TableJob& job, const Capabilities& target, Warnings& warnings) {
  const std::string place = "table " + job.table.ToString();
  if (job.full_refresh || job.settings.delete_missing == true || (job.mode != Mode::kAppend && !job.mode_is_implied)) {
    throw UsageError(place, target.name + " takes only appends, and this load would remove or replace rows",
                     "use the mode append, with a cursor to take only what is new");
  }
  if (std::exchange(job.mode, Mode::kAppend) == Mode::kAppend) return;
  warnings.Add(
      fmt::format("{}: appended to, as {} takes only appends; give the mode to settle that", place, target.name));
}

// Whether a replace that nobody asked for would empty only what this pipeline put there.
bool IsOwnTable(const RunContext& run, const SourcedJob& sourced, const TableFamily& family,
                const StateEntries& state) {
  const Table* table = family.Find(family.name.name);
  if (IsYetToBeMade(family)) return true;
  const auto made_from = state.find(std::string(kMadeFromEntry));
  // Single loads from any source share one name.
  return made_from != state.end() && (!run.pipeline.name.empty() || made_from->second == sourced.origin) &&
         (family.is_write_only ||
          (family.record && (!family.record->has_lineage || table->Find(names::kLoadId) != nullptr)));
}

// As in a folder of plain files, a replace gives Lade's own lake table the source's shape, unless told otherwise.
bool ReshapesUnasked(const TargetSpec& target, const TableJob& job, const TableFamily& family) {
  return IsLake(target) && !target.files->lake->is_database && family.record && family.record->created_by_lade &&
         !job.settings.dynamic_schema && !job.settings.schema_changes && job.settings.create_table != false;
}

}  // namespace

bool IsYetToBeMade(const TableFamily& family) {
  return family.is_write_only ? family.is_empty : family.Find(family.name.name) == nullptr;
}

bool IsApproved(const std::vector<std::string>& changes, const StateEntries& state) {
  const auto entry = state.find(std::string(kApprovedEntry));
  const std::string approved = entry == state.end() ? "" : "\n" + entry->second + "\n";
  return std::ranges::all_of(
      changes, [&](const std::string& change) { return approved.find("\n" + change + "\n") != std::string::npos; });
}

StartedTable StartTable(const RunContext& run, const TargetSpec& target, const Capabilities& capabilities, Load& load,
                        const SourcedJob& sourced) {
  TableJob job = sourced.job;
  if (capabilities.appends_only) KeepToAppending(job, capabilities, run.warnings);
  TableFamily family = load.Inspect(job);
  if (ReshapesUnasked(target, job, family)) job.settings.dynamic_schema = true;
  StateEntries state = load.ReadState(family.name);
  if (job.mode_is_implied && job.mode == Mode::kReplace && !IsOwnTable(run, sourced, family, state)) {
    job.mode = Mode::kAppend;
    run.warnings.Add(fmt::format("table {}: appended to, as this pipeline did not make it; give a mode to settle that",
                                 family.name.ToString()));
  }
  return {std::move(job), std::move(family), std::move(state)};
}

}  // namespace lade

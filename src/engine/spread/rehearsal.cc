#include "engine/spread/rehearsal.h"

#include <fmt/format.h>

#include "base/error.h"
#include "engine/table_load.h"
#include "engine/table_start.h"

namespace lade {

bool IsSpread(const RunContext& run) {
  return run.options.cluster != nullptr && (CannotRepeat(run) || run.wiring.split_reader(run.pipeline.source));
}

bool CannotRepeat(const RunContext& run) { return run.options.cluster != nullptr && run.options.cluster->has_rows; }

void Rehearsal::Plan(Destination& destination, size_t first_whole_survey, size_t& current) {
  LoadRequest looking = load_.request();
  looking.dry_run = true;
  const std::unique_ptr<Load> look = destination.Begin(looking);
  if (!run_.options.run_id.empty() && look->AlreadyCommitted()) return;
  const LoadContext context{*look, destination.capabilities(), load_.stamp(), run_.options, run_.warnings};
  bool is_approved = true;
  for (current = 0; current < work_.jobs.size(); ++current) {
    const SourcedJob& sourced = work_.jobs[current];
    auto [job, family, state] = StartTable(run_, work_.target, context.target, *look, sourced);
    Table& table = tables_.emplace_back(state);
    ExtractRequest request = ExtractRequestFor(run_, job, sourced.sources, family, state);
    request.is_to_be_divided = true;
    if (job.mapping.transform.text.empty()) {
      std::unique_ptr<Extract> extract = run_.source->Open(request, run_.warnings);
      if (extract->is_idle()) continue;
      table.spread = SpreadTable::Of(load_, std::move(extract), Selection(SelectionRulesFor(job, family)));
    }
    if (!table.spread) {
      const char* why = job.mapping.transform.text.empty() ? "only it has the input" : "a transform needs all its rows";
      run_.warnings.Add(fmt::format("table {}: the driver loads it alone, as {}", family.name.ToString(), why));
      continue;
    }
    job.removals = table.spread->extract().removals();
    TableLoad planned(context, job, family, table.spread->extract(), current >= first_whole_survey, nullptr,
                      table.spread.get());
    is_approved = is_approved && IsApproved(planned.plan().needs_approval, state);
    if (is_approved) planned.Order();
  }
}

void Rehearsal::Stage(size_t& current) {
  for (current = 0; current < tables_.size(); ++current) {
    if (tables_[current].spread) tables_[current].spread->Stage();
  }
}

// The source is not read again for this: what it showed then may be older than what the other run has loaded since.
SpreadTable* Rehearsal::TableAt(size_t job, const StateEntries& state) const {
  if (job < tables_.size() && tables_[job].state == state) return tables_[job].spread.get();
  throw Error("table " + work_.jobs[job].job.table.ToString(),
              "another run moved its position while executors staged its rows, so they were taken back",
              "run it again once the other has finished");
}

}  // namespace lade

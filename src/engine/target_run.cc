#include "engine/target_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/interrupt.h"
#include "engine/missing_keys.h"
#include "engine/replay_extract.h"
#include "engine/spread/rehearsal.h"
#include "engine/stored_rows.h"
#include "engine/table_load.h"
#include "engine/table_start.h"
#include "model/file_target.h"
#include "shape/fitting/converter.h"

namespace lade {
namespace {

constexpr int kMostConflicts = 5;

// The load holds its tables together with other appends, and has found that it must change one.
struct NeedsExclusiveLock : std::exception {};

class TargetRun {
 public:
  TargetRun(const RunContext& run, const TargetJobs& work, TargetResult& result, KeptResults* kept)
      : run_(run),
        kept_(kept),
        work_(work),
        destination_(run.wiring.destination(work.target)),
        result_(result),
        exclusive_(std::ranges::any_of(work.jobs,
                                       [this](const SourcedJob& sourced) {
                                         return sourced.job.mode != Mode::kAppend || sourced.job.Empties() ||
                                                sourced.job.is_replay ||
                                                (sourced.job.settings.cursor && run_.source != nullptr) ||
                                                run_.pipeline.source.kind == SourceKind::kCdc;
                                       })),
        first_whole_survey_(run.options.dry_run && run.pipeline.source.kind == SourceKind::kFile ? 0
                                                                                                 : work.jobs.size()) {}

  void Run() {
    result_.default_schema = destination_->DefaultSchema();
    for (int conflicts = 0;;) {
      try {
        if (IsSpread(run_)) Rehearse();
        Attempt();
        break;
      } catch (const NeedsExclusiveLock&) {
        exclusive_ = true;
      } catch (const PlanOutdated& outdated) {
        if (current_ >= first_whole_survey_ || CannotRepeat(run_))
          throw Error({}, outdated.what(), "run again once it is no longer being written");
        // The tables after it are surveyed whole too, so that a load starts over at most once.
        first_whole_survey_ = current_;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kConflict || ++conflicts == kMostConflicts || CannotRepeat(run_)) throw;
        SleepUnlessInterrupted(std::chrono::milliseconds(50 * conflicts));
      }
    }
    rehearsal_.reset();
    if (pending_.empty()) return;
    result_.status = Status::kAwaitingApproval;
    result_.tables.clear();
    if (!run_.options.dry_run) SavePending();
  }

 private:
  // The target is let go meanwhile: staging may take hours.
  void Rehearse() {
    rehearsal_.reset();
    if (!destination_) destination_ = run_.wiring.destination(work_.target);
    rehearsal_.emplace(run_, work_, LoadRequestFor(run_, work_, *destination_));
    rehearsal_->Plan(*destination_, first_whole_survey_, current_);
    destination_.reset();
    rehearsal_->Stage(current_);
    destination_ = run_.wiring.destination(work_.target);
  }

  void Attempt() {
    result_.tables.clear();
    result_.previews.clear();
    result_.pending.clear();
    pending_.clear();
    receipts_.clear();
    has_changes_ = false;

    LoadRequest request = rehearsal_ ? rehearsal_->load().request() : LoadRequestFor(run_, work_, *destination_);
    request.exclusive = exclusive_ || rehearsal_;
    const std::unique_ptr<Load> load = destination_->Begin(request);
    if (!run_.options.run_id.empty() && load->AlreadyCommitted()) {
      result_.status = Status::kAlreadyLoaded;
      return;
    }
    const LoadStamp stamp = rehearsal_ ? rehearsal_->load().stamp() : LoadStamp::Now(request.load_id);
    const LoadContext context{*load, destination_->capabilities(), stamp, run_.options, run_.warnings, kept_};
    for (current_ = 0; current_ < work_.jobs.size(); ++current_) LoadTable(context, work_.jobs[current_]);

    if (!run_.options.dry_run && pending_.empty()) Send(*load);
    const bool is_flagged = std::ranges::any_of(result_.tables, [](const TableResult& table) {
      return table.quarantined > 0 || (table.sent && table.sent->dead_letters > 0);
    });
    result_.status = is_flagged ? Status::kFlagged : Status::kLoaded;
    if (run_.options.dry_run || !pending_.empty() || (receipts_.empty() && !has_changes_)) return;
    ThrowIfInterrupted();
    load->Commit(receipts_);
  }

  void Send(Load& load) {
    load.Send(result_.tables, [this](const TableName& table, int64_t rows, int64_t of_rows) {
      run_.options.on_progress({table.ToString(), Progress::Stage::kLoading, rows, rows, of_rows});
    });
    for (const TableResult& table : result_.tables) {
      const auto receipt = table.sent ? std::ranges::find(receipts_, table.name, &TableResult::name) : receipts_.end();
      if (receipt != receipts_.end()) *receipt = table;
    }
  }

  DatabaseReader& reader() {
    if (!reader_) reader_ = run_.wiring.reader(work_.target);
    return *reader_;
  }

  std::unique_ptr<Extract> Open(Load& load, const TableJob& job, const SourcedJob& sourced, const TableFamily& family,
                                const StateEntries& state) {
    if (job.is_replay) return ExtractQuarantined(load, family.name, job, run_.warnings);
    ExtractRequest request = ExtractRequestFor(run_, job, sourced.sources, family, state);
    request.stored = [&]() -> std::optional<StoredRows> {
      if (IsPlainFiles(work_.target) || work_.target.push || !HoldsEveryChange(load, job, family)) return std::nullopt;
      return StoredRows{&reader(), family.name, StoredColumns(family)};
    };
    return run_.source->Open(request, run_.warnings);
  }

  std::unique_ptr<MissingKeys> FindMissingKeys(const LoadContext& context, const TableJob& job,
                                               const SourcedJob& sourced, const TableFamily& family) {
    if (job.settings.delete_missing != true || job.is_replay || job.Empties() || run_.options.backfill ||
        run_.options.dry_run || family.Find(family.name.name) == nullptr || family.is_empty) {
      return nullptr;
    }
    const std::unique_ptr<Extract> all =
        run_.source->Open({.tables = sourced.sources, .mode = Mode::kReplace, .starts_over = true}, run_.warnings);
    return std::make_unique<MissingKeys>(job, family, *all, reader(), context.stamp.started_micros);
  }

  void LoadTable(const LoadContext& context, const SourcedJob& sourced) {
    auto [job, family, state] = StartTable(run_, work_.target, context.target, context.load, sourced);
    SpreadTable* spread = rehearsal_ ? rehearsal_->TableAt(current_, state) : nullptr;
    const std::unique_ptr<Extract> opened =
        spread == nullptr ? Open(context.load, job, sourced, family, state) : nullptr;
    const Extract* extract = opened ? opened.get() : &spread->extract();
    job.removals = extract->removals();
    if (extract->empties()) {
      job.full_refresh = true;
      family = context.load.Inspect(job);
    }
    if (extract->is_idle() && !extract->empties() && job.removals.empty() && !run_.options.dry_run) {
      NoteIdle(context.load, job, family.name, extract->position());
      return;
    }
    TableLoad table(context, job, family, *extract, current_ >= first_whole_survey_,
                    FindMissingKeys(context, job, sourced, family), spread);
    if (const auto& wanted = table.plan().needs_approval; !IsApproved(wanted, state)) {
      pending_[family.name] = fmt::to_string(fmt::join(wanted, "\n"));
      result_.pending.insert(result_.pending.end(), wanted.begin(), wanted.end());
    }
    if (run_.options.dry_run) result_.previews.push_back(table.Preview());
    if (run_.options.dry_run || !pending_.empty()) return;
    if (job.settings.cursor && table.ChangesNothing()) {
      NoteIdle(context.load, job, family.name, extract->position());
      return;
    }
    if (table.ChangesRecord() && !context.load.IsExclusive()) throw NeedsExclusiveLock();
    for (const TableResult& written : table.Write()) receipts_.push_back(result_.tables.emplace_back(written));
    StateChanges changes = extract->position();
    for (const std::string_view entry : {kPendingEntry, kApprovedEntry}) {
      if (state.contains(std::string(entry))) changes[std::string(entry)] = std::nullopt;
    }
    if (!sourced.origin.empty() && IsYetToBeMade(family)) {
      changes[std::string(kMadeFromEntry)] = sourced.origin;
    }
    SaveState(context.load, family.name, changes);
  }

  void NoteIdle(Load& load, const TableJob& job, const TableName& table, const StateChanges& changes) {
    result_.tables.push_back({.name = table, .mode = job.mode});
    // Only a run id that someone may repeat is worth a receipt for nothing.
    if (!run_.options.run_id.empty() && run_.is_last_load) receipts_.push_back(result_.tables.back());
    SaveState(load, table, changes);
  }

  void SaveState(Load& load, const TableName& table, const StateChanges& changes) {
    load.ChangeState(table, changes);
    has_changes_ = has_changes_ || !changes.empty();
  }

  void SavePending() {
    const std::unique_ptr<Load> load = destination_->Begin(LoadRequestFor(run_, work_, *destination_));
    for (const auto& [table, changes] : pending_) {
      load->ChangeState(table, {{std::string(kPendingEntry), changes}, {std::string(kApprovedEntry), std::nullopt}});
    }
    load->Commit({});
  }

  const RunContext& run_;
  KeptResults* kept_;
  const TargetJobs& work_;
  std::unique_ptr<Destination> destination_;
  TargetResult& result_;
  std::shared_ptr<DatabaseReader> reader_;
  bool exclusive_;
  size_t first_whole_survey_;

  // Of the attempt under way.
  std::optional<Rehearsal> rehearsal_;
  size_t current_ = 0;
  std::map<TableName, std::string> pending_;
  std::vector<TableResult> receipts_;
  bool has_changes_ = false;
};

}  // namespace

void RunTargets(const RunContext& run, const std::vector<TargetJobs>& groups, std::vector<TargetResult>& results) {
  if (run.options.cluster != nullptr && !IsSpread(run)) {
    run.warnings.Add("executors cannot read this kind of source, so the driver loads it alone");
  }
  KeptResults kept;
  for (const TargetJobs& group : groups) {
    TargetResult& target = results.emplace_back(TargetResult{.address = group.target.address});
    try {
      TargetRun(run, group, target, run.pipeline.targets.size() > 1 ? &kept : nullptr).Run();
    } catch (...) {
      target = {.address = target.address, .default_schema = target.default_schema, .status = Status::kFailed};
      if (results.size() > 1 && !run.options.dry_run && !run.options.follow) {
        run.warnings.Add(
            fmt::format("the targets before this one are loaded; --run-id {} serves only the rest", run.run_id));
      }
      throw;
    }
  }
}

void EditTargetState(const RunContext& run, const TargetJobs& work, const StateEdit& edit) {
  const std::unique_ptr<Destination> destination = run.wiring.destination(work.target);
  const std::unique_ptr<Load> load = destination->Begin(LoadRequestFor(run, work, *destination));
  bool has_changes = false;
  for (const SourcedJob& sourced : work.jobs) {
    const TableName table = load->Inspect(sourced.job).name;
    const StateChanges changes = edit(table, load->ReadState(table));
    if (!changes.empty()) load->ChangeState(table, changes);
    has_changes = has_changes || !changes.empty();
  }
  if (has_changes) load->Commit({});
}

}  // namespace lade

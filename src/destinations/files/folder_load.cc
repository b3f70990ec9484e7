#include <algorithm>
#include <ctime>

#include "destinations/files/current_pointer.h"
#include "destinations/files/file_load.h"
#include "destinations/files/folder_writer.h"

namespace lade {
namespace {

// What a load does to a table and its children.
struct FamilyChange {
  StoredFamily written;
  bool replaces = false;
  StateChanges state;
};

void RetireFiles(StoredFamily& family, std::vector<std::string>& retired) {
  for (const auto& [table, files] : std::exchange(family.files, {})) {
    std::ranges::transform(files, std::back_inserter(retired), &StoredFile::key);
    if (family.shape->layout.folder_per_load) {
      retired.push_back(family.shape->tables.at(table).folder + std::string(kCurrentPointer));
    }
  }
  std::ranges::transform(std::exchange(family.quarantine, {}), std::back_inserter(retired), &StoredFile::key);
}

class FolderLoad : public FileLoad {
 public:
  FolderLoad(const FileTargetSpec& spec, ObjectStore& store, LoadRequest request)
      : request_(std::move(request)), log_(store, spec.key, request_), context_{spec, store, request_, log_} {}

  bool AlreadyCommitted() override {
    if (!HasFinished(log_.start())) return false;
    try {
      log_.AbandonRetries();
    } catch (const Error& error) {
      request_.warn(error.place() + ": an unfinished try at this run may have left files there: " + error.cause());
    }
    return true;
  }

  TableFamily Inspect(const TableJob& job) override {
    const std::optional<FamilyShape>& shape = log_.start().Family(job.table.ToString()).shape;
    return shape && !StartsAfresh(job) ? shape->Describe(job.table) : TableFamily{.name = job.table};
  }

  StateEntries ReadState(const TableName& table) override { return log_.start().Family(table.ToString()).state; }

  void ChangeState(const TableName& table, const StateChanges& changes) override {
    for (const auto& [entry, value] : changes) changes_[table.ToString()].state[entry] = value;
  }

  std::unique_ptr<TableWriter> Write(const LoadPlan& plan, const TableFamily& family) override {
    FamilyChange& change = changes_[family.name.ToString()];
    change.replaces = plan.job.Empties();
    return OpenFolderWriter(context_, plan, change.written);
  }

  TablePreview Preview(const LoadPlan& plan) override { return FolderPlan(context_, plan).Preview(); }

  void Commit(const std::vector<TableResult>& results) override {
    LoadReceipt receipt{request_.load_id, request_.run_id, std::time(nullptr), {}, request_.finishes_run};
    for (const TableResult& result : results) receipt.rows[result.name.ToString()] = result.rows;
    log_.Commit([&](Manifest& manifest) {
      if (HasFinished(manifest) && !HasFinished(log_.start())) throw Conflict("another load finished this run");
      for (const auto& [table, change] : changes_) Apply(table, change, manifest);
      manifest.loads.push_back(receipt);
    });
  }

 private:
  bool HasFinished(const Manifest& manifest) const {
    return std::ranges::all_of(request_.tables, [&](const TableName& table) {
      return manifest.HasFinished(request_.run_id, table.ToString());
    });
  }

  Error Conflict(const std::string& cause) const {
    return FolderConflict(context_.store.Address(context_.spec.key), cause);
  }

  // Loads that committed meanwhile do not matter, unless they changed what this one was planned on.
  void Apply(const std::string& table, const FamilyChange& change, Manifest& manifest) const {
    const StoredFamily& planned_on = log_.start().Family(table);
    StoredFamily& family = manifest.families[table];
    if (family.state != planned_on.state) throw Conflict("another run moved the position of " + table);
    for (const auto& [entry, value] : change.state) {
      if (value) {
        family.state[entry] = *value;
      } else {
        family.state.erase(entry);
      }
    }
    if (!change.written.shape) return;
    if (family.shape != planned_on.shape && family.shape != change.written.shape) {
      throw Conflict("another load changed the columns of " + table);
    }
    if (change.replaces) RetireFiles(family, manifest.retired[request_.load_id]);
    family.shape = change.written.shape;
    for (const auto& [name, files] : change.written.files) {
      std::ranges::copy(files, std::back_inserter(family.files[name]));
    }
    std::ranges::copy(change.written.quarantine, std::back_inserter(family.quarantine));
  }

  LoadRequest request_;
  ManifestLog log_;
  FolderContext context_;
  std::map<std::string, FamilyChange> changes_;
};

}  // namespace

std::unique_ptr<Load> BeginFolderLoad(const FileTargetSpec& spec, ObjectStore& store, const LoadRequest& request) {
  return std::make_unique<FolderLoad>(spec, store, request);
}

}  // namespace lade

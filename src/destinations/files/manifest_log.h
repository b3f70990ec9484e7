#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "destinations/destination.h"
#include "destinations/files/manifest.h"

namespace lade {

inline constexpr std::string_view kStateFolder = "_ingest_state/";

// The commit protocol of a folder, as one load takes part in it.
//
// A load announces itself, writes files whose names hold its id, and commits by creating the manifest with the next
// number. A commit also abandons the loads that were announced when it began and are not known to be running. Those
// can never commit, so anyone may delete their files. An announcement stays until its load has tidied up, so one
// that outlives its process tells the next load to do so.
//
// Each process of a spread load announces it. None of them knows all its files, so those that no manifest names are
// found by their names: around its commit, or once it has been abandoned.
class ManifestLog {
 public:
  // Reads the latest manifest, and finishes the tidying of earlier loads.
  ManifestLog(ObjectStore& store, std::string folder, const LoadRequest& request);
  // Takes back the load's files, unless it has or may have committed.
  ~ManifestLog();
  ManifestLog(const ManifestLog&) = delete;
  ManifestLog& operator=(const ManifestLog&) = delete;

  // As it was when the load began.
  const Manifest& start() const { return start_; }
  // The pipeline's own, from the target's folder.
  const std::string& state_folder() const { return state_folder_; }

  // Announces the load.
  NewObjects& BeginWriting();
  // Throws a conflict if another load has abandoned this one, which explains any failure to write.
  void RefuseIfAbandoned() const;
  // `change` edits the latest manifest, or throws a conflict. It is called again whenever another load gets in first.
  void Commit(const std::function<void(Manifest&)>& change);
  // For one of a spread load's processes: leaves its files for the commit. Throws if it is too late for that.
  void HandOver();
  // Commits nothing but the abandoning of another load, if that is announced and has not committed.
  void Abandon(const std::string& load_id);
  // The same for other loads of this run, which has finished. One that died would have its files seen until the next.
  void AbandonRetries();

 private:
  struct Listing {
    std::set<int64_t> numbers;
    std::set<std::string> announced;
  };
  struct Snapshot {
    Manifest manifest;
    Listing listing;
  };

  std::string ManifestKey(int64_t number) const;
  std::string AnnouncementKey(const std::string& load_id) const;
  Listing List() const;
  Snapshot ReadLatest() const;
  std::optional<std::string> Announced(const std::string& load_id, const char* field) const;
  void AbandonSuspects();
  bool MayBeDead(const std::string& load_id) const;
  bool TryCommit(const Manifest& next, Snapshot& latest);
  void TidyOrWarn(Snapshot latest) const;
  void Tidy(Snapshot latest) const;
  void DeleteFilesOf(const std::set<std::string>& loads, const Manifest& latest, int64_t taken) const;

  ObjectStore& store_;
  std::string folder_;
  const LoadRequest& request_;
  std::string state_folder_;
  NewObjects objects_;
  Manifest start_;
  std::set<std::string> suspects_;  // The loads that a commit abandons.
  bool is_announced_ = false;
  bool may_have_committed_ = false;
};

// `folder` is a pipeline's own, in kStateFolder. Nothing if no load of it has committed.
std::optional<Manifest> LatestManifestIn(ObjectStore& store, const std::string& folder);

Error FolderConflict(const std::string& place, const std::string& cause);

}  // namespace lade

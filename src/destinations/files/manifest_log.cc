#include "destinations/files/manifest_log.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <ctime>

#include "base/error.h"
#include "base/text.h"
#include "destinations/files/current_pointer.h"
#include "destinations/files/hive.h"
#include "destinations/files/process_mark.h"
#include "model/names.h"

namespace lade {
namespace {

// These names have no extension, so that no reader's `**/*.json` meets them.
constexpr std::string_view kManifestStem = "manifest-";
constexpr std::string_view kAnnouncementStem = "writing-";
constexpr int64_t kKeptManifests = 5;
constexpr int kMostRaces = 100;

// An abandoned load that was running after all may write on for a while, and then die.
constexpr int64_t kSecondsOfWatching = int64_t{24} * 3600;

std::string_view FileNameOf(std::string_view key) { return key.substr(key.rfind('/') + 1); }

std::optional<int64_t> ManifestNumberOf(std::string_view key) {
  const std::string_view name = FileNameOf(key);
  return name.starts_with(kManifestStem) ? ParseWhole(name.substr(kManifestStem.size())) : std::nullopt;
}

std::string StateFolderOf(std::string_view pipeline) {
  constexpr std::string_view kSingleLoad = "load:";
  constexpr size_t kLongestName = 80;
  const bool is_single = pipeline.starts_with(kSingleLoad);
  return fmt::format("{}{}={}/", kStateFolder, is_single ? "table" : "pipeline",
                     FolderName(FitName(pipeline.substr(is_single ? kSingleLoad.size() : 0), kLongestName)));
}

}  // namespace

std::optional<Manifest> LatestManifestIn(ObjectStore& store, const std::string& folder) {
  std::vector<ObjectInfo> objects = store.List(folder, Depth::kOneLevel);
  std::erase_if(objects, [](const ObjectInfo& object) { return !ManifestNumberOf(object.key); });
  const std::optional<std::string> text = objects.empty() ? std::nullopt : store.Get(objects.back().key);
  return text ? std::optional(Manifest::FromJson(*text, store.Address(objects.back().key))) : std::nullopt;
}

Error FolderConflict(const std::string& place, const std::string& cause) {
  return {place, cause + ", so this one was taken back", "run it again once the other has finished",
          ErrorKind::kConflict};
}

ManifestLog::ManifestLog(ObjectStore& store, std::string folder, const LoadRequest& request)
    : store_(store),
      folder_(std::move(folder)),
      request_(request),
      state_folder_(StateFolderOf(request.pipeline)),
      objects_(store, folder_) {
  Snapshot latest = ReadLatest();
  start_ = latest.manifest;
  if (request.dry_run) return;
  for (const std::string& load : latest.listing.announced) {
    if (load != request.load_id && !start_.HasLoad(load) && MayBeDead(load)) suspects_.insert(load);
  }
  if (!latest.listing.announced.empty()) TidyOrWarn(std::move(latest));
}

ManifestLog::~ManifestLog() {
  if (!is_announced_ || may_have_committed_) return;
  try {
    if (objects_.Discard() && !request_.is_spread) store_.Delete(AnnouncementKey(request_.load_id));
  } catch (const std::exception&) {
    request_.warn(fmt::format("{}: files named after load {} may remain; the next load that commits removes them",
                              store_.Address(folder_), request_.load_id));
  }
}

std::string ManifestLog::ManifestKey(int64_t number) const {
  return fmt::format("{}{}{}{:010}", folder_, state_folder_, kManifestStem, number);
}

std::string ManifestLog::AnnouncementKey(const std::string& load_id) const {
  return fmt::format("{}{}{}{}", folder_, state_folder_, kAnnouncementStem, load_id);
}

ManifestLog::Listing ManifestLog::List() const {
  Listing listing;
  store_.Visit(folder_ + state_folder_, Depth::kOneLevel, [&](const ObjectInfo& object) {
    const std::string_view name = FileNameOf(object.key);
    if (const std::optional<int64_t> number = ManifestNumberOf(name)) listing.numbers.insert(*number);
    if (name.starts_with(kAnnouncementStem) && name.size() == kAnnouncementStem.size() + request_.load_id.size()) {
      listing.announced.emplace(name.substr(kAnnouncementStem.size()));
    }
  });
  return listing;
}

ManifestLog::Snapshot ManifestLog::ReadLatest() const {
  for (int attempt = 0; attempt < kMostRaces; ++attempt) {
    Listing listing = List();
    if (listing.numbers.empty()) return {{.pipeline = request_.pipeline}, std::move(listing)};
    const int64_t number = *listing.numbers.rbegin();
    // Later loads may have deleted it by now.
    const std::optional<std::string> text = store_.Get(ManifestKey(number));
    if (!text) continue;
    Manifest manifest = Manifest::FromJson(*text, store_.Address(ManifestKey(number)));
    manifest.number = number;
    return {std::move(manifest), std::move(listing)};
  }
  throw Error(store_.Address(folder_ + state_folder_), "the latest manifest is listed, but cannot be fetched",
              "check the store");
}

// Nothing if the announcement is gone.
std::optional<std::string> ManifestLog::Announced(const std::string& load_id, const char* field) const {
  const std::optional<std::string> text = store_.Get(AnnouncementKey(load_id));
  if (!text) return std::nullopt;
  const auto announcement = nlohmann::json::parse(*text, nullptr, false);
  const auto value = announcement.find(field);
  return value != announcement.end() && value->is_string() ? value->get<std::string>() : "";
}

bool ManifestLog::MayBeDead(const std::string& load_id) const {
  const std::optional<std::string> mark = Announced(load_id, "process");
  return mark && !IsRunningNearby(*mark);
}

NewObjects& ManifestLog::BeginWriting() {
  if (!std::exchange(is_announced_, true)) {
    nlohmann::json announcement = {{"version", 1}, {"runId", request_.run_id}};
    if (!request_.is_spread) announcement["process"] = ProcessMark();
    store_.Put(AnnouncementKey(request_.load_id), announcement.dump() + "\n");
  }
  return objects_;
}

void ManifestLog::RefuseIfAbandoned() const {
  try {
    if (!ReadLatest().manifest.abandoned.contains(request_.load_id)) return;
  } catch (const Error&) {
    return;  // The failure that led here says more.
  }
  throw FolderConflict(store_.Address(folder_), "a later load from elsewhere committed first");
}

void ManifestLog::Commit(const std::function<void(Manifest&)>& change) {
  Snapshot latest = ReadLatest();
  for (int attempt = 0; attempt < kMostRaces; ++attempt) {
    Manifest next = latest.manifest;
    if (next.abandoned.contains(request_.load_id)) {
      throw FolderConflict(store_.Address(folder_), "a later load from elsewhere committed first");
    }
    ++next.number;
    std::erase_if(next.retired, [&](const auto& entry) { return !latest.listing.announced.contains(entry.first); });
    for (const std::string& load : suspects_) {
      if (!next.HasLoad(load)) next.abandoned.emplace(load, std::time(nullptr));
    }
    change(next);
    if (request_.is_spread) DeleteFilesOf({request_.load_id}, next, latest.manifest.number);
    if (TryCommit(next, latest)) return TidyOrWarn(std::move(latest));
  }
  throw FolderConflict(store_.Address(folder_), "other loads kept committing first");
}

void ManifestLog::HandOver() {
  const Manifest latest = ReadLatest().manifest;
  if (latest.HasLoad(request_.load_id) || latest.abandoned.contains(request_.load_id)) {
    throw FolderConflict(store_.Address(folder_), "a later load, or another attempt, committed first");
  }
  may_have_committed_ = true;
}

void ManifestLog::Abandon(const std::string& load_id) {
  if (start_.HasLoad(load_id) || !List().announced.contains(load_id)) return;
  suspects_ = {load_id};
  AbandonSuspects();
}

void ManifestLog::AbandonRetries() {
  std::erase_if(suspects_, [&](const std::string& load) { return Announced(load, "runId") != request_.run_id; });
  if (!suspects_.empty()) AbandonSuspects();
}

void ManifestLog::AbandonSuspects() {
  Commit([&](Manifest& manifest) { manifest.loads.push_back({request_.load_id, {}, std::time(nullptr), {}, false}); });
}

// Success is read back: old manifests are deleted, so a load that has stalled may find its number free a second time.
bool ManifestLog::TryCommit(const Manifest& next, Snapshot& latest) {
  const std::string text = next.ToJson();
  const auto unknown = [&](const Error& error) {
    return Error(
        store_.Address(folder_), "whether the load went through is unknown: " + error.cause(),
        fmt::format("repeat the command with --run-id {}; it loads only if this one did not", request_.run_id));
  };
  may_have_committed_ = true;
  std::optional<Error> failure;
  try {
    store_.PutIfAbsent(ManifestKey(next.number), text);
  } catch (const Error& error) {
    failure = error;
  }
  try {
    latest = ReadLatest();
  } catch (const Error& error) {
    throw unknown(failure.value_or(error));
  }
  if (latest.manifest.HasLoad(request_.load_id)) return true;
  const bool is_taken = latest.manifest.number >= next.number;
  // A request that got no answer may still arrive.
  if (!is_taken && failure && failure->kind() != ErrorKind::kFailed) throw unknown(*failure);
  if (!is_taken && !failure) throw unknown({{}, "the store does not list the manifest that it has just taken"});
  may_have_committed_ = false;
  if (!is_taken) throw Error(*failure);
  return false;
}

void ManifestLog::TidyOrWarn(Snapshot latest) const try { Tidy(std::move(latest)); } catch (const Error& error) {
  request_.warn(fmt::format("{}: {}. What is committed stays, but readers may see old files until the next run",
                            error.place().empty() ? store_.Address(folder_) : error.place(), error.cause()));
}

void ManifestLog::Tidy(Snapshot latest) const {
  // Pointers are not written in turn, so whoever wrote one last must have seen the latest manifest.
  while (WriteCurrentPointers(store_, folder_, latest.manifest)) {
    const int64_t written = latest.manifest.number;
    latest = ReadLatest();
    if (latest.manifest.number == written) break;
  }
  const Manifest& manifest = latest.manifest;
  const std::set<std::string>& announced = latest.listing.announced;
  const std::set<std::string> pointers = CurrentPointersOf(manifest);
  for (auto [load, keys] : manifest.retired) {
    std::erase_if(keys, [&](const std::string& key) { return pointers.contains(key); });
    if (announced.contains(load)) DeleteAll(store_, folder_, keys);
  }

  std::set<std::string> dead;
  for (const auto& [load, since] : manifest.abandoned) {
    if (announced.contains(load) || std::time(nullptr) - since < kSecondsOfWatching) dead.insert(load);
  }
  if (request_.is_spread && manifest.HasLoad(request_.load_id)) dead.insert(request_.load_id);
  if (!dead.empty()) DeleteFilesOf(dead, manifest, manifest.number);
  for (const int64_t number : latest.listing.numbers) {
    if (number <= manifest.number - kKeptManifests) store_.Delete(ManifestKey(number));
  }
  for (const std::string& load : announced) {
    if (dead.contains(load) || manifest.HasLoad(load)) store_.Delete(AnnouncementKey(load));
  }
}

// Except those that the manifest names. Uploads of manifests go too, up to the last number that is `taken`.
void ManifestLog::DeleteFilesOf(const std::set<std::string>& loads, const Manifest& latest, int64_t taken) const {
  const std::string state = folder_ + state_folder_;
  std::set<std::string> named;
  for (const auto& [root, family] : latest.families) {
    for (const auto& [table, files] : family.files) {
      for (const StoredFile& file : files) named.insert(folder_ + file.key);
    }
    for (const StoredFile& file : family.quarantine) named.insert(folder_ + file.key);
  }
  const auto is_theirs = [&](const std::string& key) {
    const std::vector<std::string> words = Split(FileNameOf(key), '-');
    if (words.size() > 2 && (words[0] == "part" || words[0] == "quarantine") && loads.contains(words[1])) return true;
    // A file that lands for a warehouse is NAME_TIME_LOAD_NUMBER.parquet.
    const std::vector<std::string> parts = Split(FileNameOf(key), '_');
    return parts.size() > 3 && key.ends_with(".parquet") && loads.contains(parts[parts.size() - 2]);
  };
  store_.DropUnfinished(folder_, Depth::kAllLevels, [&](const std::string& key) {
    return is_theirs(key) || (key.starts_with(state) && ManifestNumberOf(key).value_or(INT64_MAX) <= taken);
  });
  std::vector<std::string> keys;
  store_.Visit(folder_, Depth::kAllLevels, [&](const ObjectInfo& object) {
    if (is_theirs(object.key) && !named.contains(object.key)) keys.push_back(object.key);
  });
  DeleteAll(store_, {}, keys);
}

}  // namespace lade

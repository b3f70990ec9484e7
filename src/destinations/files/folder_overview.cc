#include "destinations/files/folder_overview.h"

#include <fmt/chrono.h>
#include <simdjson.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "destinations/files/manifest_log.h"
#include "model/names.h"

namespace lade {
namespace {

std::string TimeOf(const LoadReceipt& load) {
  return fmt::format("{:%F %T}", std::chrono::sys_seconds(std::chrono::seconds(load.loaded_at)));
}

void AddState(const Manifest& manifest, const std::string& table, const StateEntries& state, Overview& overview) {
  const auto last = std::ranges::find_if(manifest.loads.rbegin(), manifest.loads.rend(),
                                         [&](const LoadReceipt& load) { return load.rows.contains(table); });
  const std::string saved = last == manifest.loads.rend() ? "" : TimeOf(*last);
  int64_t files = 0;
  for (const auto& [key, entry] : state) {
    files += key.starts_with(kFileEntryPrefix) ? 1 : 0;
    if (key == kPendingEntry) overview.pending.push_back({manifest.pipeline, table, entry});
    if (key.starts_with(kCursorEntryPrefix) || key.starts_with(kLogEntryPrefix)) {
      overview.positions.push_back({manifest.pipeline, table, saved, 0, key, entry});
    }
  }
  if (files > 0) overview.positions.push_back({manifest.pipeline, table, saved, files});
}

// The record stays as it is spelled, so that its numbers keep their digits.
QuarantinedRecord RecordOf(const std::string& line, simdjson::ondemand::parser& parser) {
  const simdjson::padded_string padded(line);
  simdjson::ondemand::document found = parser.iterate(padded);
  const auto text = [&](std::string_view name) { return std::string(std::string_view(found[name])); };
  QuarantinedRecord record{.raw = std::string(std::string_view(found["raw"].raw_json())), .reason = text("reason")};
  record.quarantined_at = ReplaceAll(text(names::kIngestedAt), "+00:00", "");
  record.file = text(names::kSourceFile);
  record.row_number = found[names::kRowNumber];
  return record;
}

}  // namespace

FolderOverview::FolderOverview(const StorePath& folder) : store_(OpenStore(folder.connection)), folder_(folder.key) {
  for (const ObjectInfo& pipeline : store_->List(folder_ + std::string(kStateFolder), Depth::kOneLevel)) {
    if (auto manifest = pipeline.is_folder ? LatestManifestIn(*store_, pipeline.key) : std::nullopt) {
      manifests_.push_back(std::move(*manifest));
    }
  }
}

Overview FolderOverview::Read(size_t most_loads) const {
  Overview overview;
  for (const Manifest& manifest : manifests_) {
    for (const LoadReceipt& load : manifest.loads) {
      for (const auto& [table, rows] : load.rows) {
        overview.loads.push_back({TimeOf(load), table, {}, manifest.pipeline, load.run_id, load.load_id, rows, -1});
      }
    }
    for (const auto& [table, family] : manifest.families) {
      AddState(manifest, table, family.state, overview);
      int64_t waiting = 0;
      for (const StoredFile& file : family.quarantine) waiting += file.rows;
      if (waiting > 0) overview.quarantines.push_back({table, waiting});
    }
  }
  std::ranges::stable_sort(overview.loads, std::greater(), &Overview::Receipt::load_id);
  overview.loads.resize(std::min(overview.loads.size(), most_loads));
  return overview;
}

void FolderOverview::ReadQuarantine(const std::string& table,
                                    const std::function<void(const QuarantinedRecord&)>& take) const {
  std::vector<std::string> known;
  simdjson::ondemand::parser parser;
  for (const Manifest& manifest : manifests_) {
    for (const auto& [name, family] : manifest.families) known.push_back(name);
    for (const StoredFile& file : manifest.Family(table).quarantine) {
      const std::string place = store_->Address(folder_ + file.key);
      const std::optional<std::string> lines = store_->Get(folder_ + file.key);
      if (!lines) throw Error(place, "the manifest names it, and it is not there", "a replace forgets it");
      try {
        for (const std::string& line : Split(Trim(*lines), '\n')) take(RecordOf(line, parser));
      } catch (const simdjson::simdjson_error& problem) {
        throw Error(place, std::string("it is not as Lade wrote it: ") + problem.what(), "read the file itself");
      }
    }
  }
  if (std::ranges::count(known, table) == 0)
    throw UsageError("table " + table, "it does not exist", Suggest(table, known));
}

}  // namespace lade

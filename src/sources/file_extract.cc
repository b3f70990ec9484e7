#include "sources/file_extract.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "sources/file_memory.h"
#include "sources/file_splits.h"

namespace lade {
namespace {

std::string EntryKey(const std::string& table, const ListedFile& file) {
  return fmt::format("{}{}:{}", kFileEntryPrefix, table, file.key);
}

std::optional<std::string> SavedFor(const ExtractRequest& request, const std::string& table, const ListedFile& file) {
  const auto saved = request.starts_over ? request.saved.end() : request.saved.find(EntryKey(table, file));
  return saved == request.saved.end() ? std::nullopt : std::optional(saved->second);
}

}  // namespace

FileExtract::FileExtract(const SourceSpec& spec, const ExtractRequest& request, Warnings& warnings)
    : spec_(spec), warnings_(warnings) {
  if (!request.starts_over) return;
  for (const auto& [key, value] : request.saved) {
    if (key.starts_with(kFileEntryPrefix)) forgotten_.push_back(key);
  }
}

void FileExtract::AddStream(const NamedPath& path, const Spool& spool) {
  const InputFile file = spool.Open(path.path == "-" ? "stdin" : path.path);
  const auto open = [&spool] { return spool.Open({}).data; };
  picks_.push_back({.place = {.origin = origins_.size()}});
  origins_.push_back({path, Listing({.open = open, .name = file.name, .size = file.size})});
  total_bytes_ += file.size;
}

void FileExtract::AddFiles(const ExtractRequest& request, const NamedPath& path, const std::string& shown,
                           const Listing& listed) {
  if (listed.empty() && (request.mode == Mode::kReplace || !request.keeps_position)) {
    throw Error(shown, "it matches no files", "check the path; nothing was changed");
  }
  if (listed.empty()) warnings_.Add(shown + ": it matches no files");
  const FolderColumns columns(spec_, listed);
  origins_.push_back({path, listed, columns});
  const bool judges_now = request.keeps_position && !request.is_to_be_divided;
  size_t expected = 0;
  for (size_t i = 0; i < listed.size(); ++i) {
    const ListedFile file = listed[i];
    for (; judges_now && file.is_remote && expected < std::min(i + kFilesAhead, listed.size()); ++expected) {
      const ListedFile coming = listed[expected];
      if (!IsUntouched(coming, SavedFor(request, path.table, coming))) Expect(coming);
    }
    if (IsTooFresh(file, request.mode)) continue;
    const Place place{origins_.size() - 1, i};
    const std::optional<std::string> saved = SavedFor(request, path.table, file);
    const bool needs_entry = request.keeps_position && !judges_now && !saved;
    const auto loaded = request.keeps_position && !needs_entry ? LoadedPart(place, file, saved, request.mode) : 0;
    if (!loaded) continue;
    columns.ValuesFor(file);  // A folder's name that does not fit is refused before any row is read.
    picks_.push_back({place, *loaded, needs_entry});
    total_bytes_ += file.size;
  }
}

StateChanges FileExtract::position() const {
  StateChanges changes;
  for (const std::string& key : forgotten_) changes[key] = std::nullopt;
  for (const auto& [place, content] : contents_) {
    const Origin& origin = origins_[place.origin];
    const ListedFile file = origin.files[place.file];
    changes[EntryKey(origin.path.table, file)] = EntryOf(file, content);
  }
  return changes;
}

Series<ChosenFile> FileExtract::Chosen() const {
  return {picks_.size(), [this](size_t index) {
            const Pick& pick = picks_[index];
            const Origin& origin = origins_[pick.place.origin];
            ChosenFile chosen{.source = origin.path,
                              .file = origin.files[pick.place.file],
                              .text_already_loaded = pick.text_already_loaded,
                              .needs_entry = pick.needs_entry};
            if (origin.columns) chosen.folder_values = origin.columns->ValuesFor(chosen.file);
            return chosen;
          }};
}

std::unique_ptr<PieceReader> FileExtract::Read(const Selection& selection) const {
  return ReadFiles(Chosen(), {spec_.files, selection, warnings_});
}

std::vector<std::string> FileExtract::Divide(const SplitRequest& request) {
  const Series<ChosenFile> chosen = Chosen();
  std::vector<ChosenFile> files;
  std::ranges::copy(chosen.Each(), std::back_inserter(files));
  if (std::ranges::any_of(files, [](const ChosenFile& one) { return one.file.place.empty(); })) return {};
  DividedFiles divided = DivideFiles(files, total_bytes_, request);
  for (size_t i = 0; i < picks_.size(); ++i) {
    if (const std::optional<Digest>& content = divided.contents[i]) contents_.emplace_back(picks_[i].place, *content);
  }
  return std::move(divided.splits);
}

bool FileExtract::IsTooFresh(const ListedFile& file, Mode mode) const {
  const auto age = std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(file.modified_nanos);
  if (spec_.min_age.count() == 0 || age >= spec_.min_age) return false;
  if (mode == Mode::kReplace) {
    throw Error(file.name, "it is younger than minAge, and a replace without it would lose its rows",
                "run again later");
  }
  warnings_.Add("young file", file.name + ": left for a later run, as it is younger than minAge");
  return true;
}

std::optional<int64_t> FileExtract::LoadedPart(Place place, const ListedFile& file,
                                               const std::optional<std::string>& saved, Mode mode) {
  using enum FileVerdict::Change;
  const FileVerdict verdict = JudgeFile(file, saved, spec_.files);
  if (verdict.change == kOther && mode == Mode::kAppend && !spec_.load_changed_files) {
    throw Error(file.name, "it has changed since it was loaded, so appending it again would repeat rows",
                "put it back as it was, merge on a key, or set `onChange: load` on the source to append it whole");
  }
  if (verdict.content && EntryOf(file, *verdict.content) != saved) contents_.emplace_back(place, *verdict.content);
  return verdict.change == kNone ? std::nullopt : std::optional(verdict.text_already_loaded);
}

}  // namespace lade

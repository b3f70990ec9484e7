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

}  // namespace

FileExtract::FileExtract(const SourceSpec& spec, const ExtractRequest& request, Warnings& warnings)
    : spec_(spec), request_(request), warnings_(warnings) {
  if (!request.starts_over) return;
  for (const auto& [key, value] : request.saved) {
    if (key.starts_with(kFileEntryPrefix)) position_[key] = std::nullopt;
  }
}

void FileExtract::AddStream(const NamedPath& path, const Spool& spool) {
  const InputFile file = spool.Open(path.path == "-" ? "stdin" : path.path);
  const auto open = [&spool] { return spool.Open({}).data; };
  files_.push_back({path, {.open = open, .name = file.name, .size = file.size}});
}

void FileExtract::AddFiles(const NamedPath& path, const std::string& shown, const std::vector<ListedFile>& listed) {
  if (listed.empty() && (request_.mode == Mode::kReplace || !request_.keeps_position)) {
    throw Error(shown, "it matches no files", "check the path; nothing was changed");
  }
  if (listed.empty()) warnings_.Add(shown + ": it matches no files");
  const FolderColumns columns(spec_, listed);
  const bool judges_now = request_.keeps_position && !request_.is_to_be_divided;
  size_t expected = 0;
  for (size_t i = 0; i < listed.size(); ++i) {
    const ListedFile& file = listed[i];
    for (; judges_now && expected < std::min(i + kFilesAhead, listed.size()); ++expected) {
      if (!IsUntouched(listed[expected], SavedFor(path.table, listed[expected]))) Expect(listed[expected]);
    }
    if (IsTooFresh(file)) continue;
    const bool needs_entry = request_.keeps_position && !judges_now && !SavedFor(path.table, file);
    const std::optional<int64_t> loaded = request_.keeps_position && !needs_entry ? LoadedPart(path.table, file) : 0;
    if (loaded) files_.push_back({path, file, columns.ValuesFor(file), *loaded, std::nullopt, needs_entry});
  }
}

int64_t FileExtract::total_bytes() const {
  int64_t total = 0;
  for (const ChosenFile& chosen : files_) total += chosen.file.size;
  return total;
}

std::unique_ptr<PieceReader> FileExtract::Read(const Selection& selection) const {
  return ReadFiles(files_, {spec_.files, selection, warnings_});
}

std::vector<std::string> FileExtract::Divide(const SplitRequest& request) {
  if (std::ranges::any_of(files_, [](const ChosenFile& chosen) { return chosen.file.place.empty(); })) return {};
  DividedFiles divided = DivideFiles(files_, total_bytes(), request);
  for (size_t i = 0; i < files_.size(); ++i) {
    if (files_[i].needs_entry) position_[EntryKey(files_[i].source.table, files_[i].file)] = divided.entries[i];
  }
  return std::move(divided.splits);
}

bool FileExtract::IsTooFresh(const ListedFile& file) const {
  const auto age = std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(file.modified_nanos);
  if (spec_.min_age.count() == 0 || age >= spec_.min_age) return false;
  if (request_.mode == Mode::kReplace) {
    throw Error(file.name, "it is younger than minAge, and a replace without it would lose its rows",
                "run again later");
  }
  warnings_.Add("young file", file.name + ": left for a later run, as it is younger than minAge");
  return true;
}

std::optional<std::string> FileExtract::SavedFor(const std::string& table, const ListedFile& file) const {
  const auto saved = request_.starts_over ? request_.saved.end() : request_.saved.find(EntryKey(table, file));
  return saved == request_.saved.end() ? std::nullopt : std::optional(saved->second);
}

std::optional<int64_t> FileExtract::LoadedPart(const std::string& table, const ListedFile& file) {
  using enum FileVerdict::Change;
  const std::optional<std::string> saved = SavedFor(table, file);
  const FileVerdict verdict = JudgeFile(file, saved, spec_.files);
  if (verdict.change == kOther && request_.mode == Mode::kAppend && !spec_.load_changed_files) {
    throw Error(file.name, "it has changed since it was loaded, so appending it again would repeat rows",
                "put it back as it was, merge on a key, or set `onChange: load` on the source to append it whole");
  }
  if (verdict.entry != saved) position_[EntryKey(table, file)] = verdict.entry;
  return verdict.change == kNone ? std::nullopt : std::optional(verdict.text_already_loaded);
}

}  // namespace lade

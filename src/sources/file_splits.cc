#include "sources/file_splits.h"

#include <algorithm>
#include <map>

#include "io/packing.h"
#include "sources/file_memory.h"
#include "sources/file_remote.h"

namespace lade {
namespace {

using Spellings = std::map<std::string, std::string>;

struct Errand {
  std::vector<ChosenFile> files;
  int64_t split_bytes = 0;
};

struct Scouted {
  std::optional<Digest> content;
  std::vector<FileRange> ranges;  // None if it is to be read whole.
};

struct Report {
  std::vector<Scouted> files;
  Spellings spellings;
};

struct FileSplit {
  std::vector<ChosenFile> files;
  Spellings spellings;
};

// Consecutive files, as many as come to about `bytes`. Opening one costs as much as reading some of it.
std::vector<std::vector<ChosenFile>> Grouped(const std::vector<ChosenFile>& files, int64_t bytes) {
  constexpr int64_t kBytesPerOpening = int64_t{128} << 10U;
  std::vector<std::vector<ChosenFile>> groups;
  int64_t taken = 0;
  for (const ChosenFile& chosen : files) {
    const int64_t size = chosen.range ? bytes : chosen.file.size + kBytesPerOpening;
    if (groups.empty() || taken + size > bytes) {
      groups.emplace_back();
      taken = 0;
    }
    groups.back().push_back(chosen);
    taken += size;
  }
  return groups;
}

class SplitExtract : public Extract {
 public:
  SplitExtract(FileSplit split, const FileSettings& settings, Warnings& warnings)
      : split_(std::move(split)), settings_(settings), warnings_(warnings) {}

  bool is_idle() const override { return false; }
  int64_t total_bytes() const override { return 0; }
  StateChanges position() const override { return {}; }
  std::unique_ptr<PieceReader> Read(const Selection& selection) const override {
    return ReadFiles({split_.files.size(), [this](size_t index) { return split_.files[index]; }},
                     {settings_, selection, warnings_, split_.spellings});
  }

 private:
  FileSplit split_;
  const FileSettings& settings_;
  Warnings& warnings_;
};

class FileSplitReader : public SplitReader {
 public:
  explicit FileSplitReader(SourceSpec spec) : spec_(std::move(spec)) {}

  std::string Scout(const std::string& packed, Warnings& warnings) override {
    auto errand = Unpack<Errand>(packed);
    const Selection everything;
    ReadContext context{spec_.files, everything, warnings};
    Report report;
    for (ChosenFile& chosen : errand.files) {
      Find(chosen);
      Scouted& scouted = report.files.emplace_back();
      if (chosen.needs_entry) scouted.content = JudgeFile(chosen.file, std::nullopt, spec_.files).content;
      const std::unique_ptr<FilePieces> pieces = chosen.Open(context);
      chosen.FolderValuesIn(context);
      if (chosen.file.size > errand.split_bytes) scouted.ranges = pieces->Ranges(errand.split_bytes);
      if (scouted.ranges.size() < 2) scouted.ranges.clear();
    }
    report.spellings = context.header_spellings;
    return Pack(report);
  }

  std::unique_ptr<Extract> Open(const std::string& packed, Warnings& warnings) override {
    auto split = Unpack<FileSplit>(packed);
    for (ChosenFile& chosen : split.files) Find(chosen);
    return std::make_unique<SplitExtract>(std::move(split), spec_.files, warnings);
  }

 private:
  void Find(ChosenFile& chosen) {
    if (!chosen.file.is_remote) return Relist(chosen.file);
    std::unique_ptr<RemoteFiles>& remote = remotes_[chosen.source.path];
    if (!remote) remote = RemoteFiles::At(spec_, chosen.source.path);
    remote->Relist(chosen.file);
  }

  SourceSpec spec_;
  std::map<std::string, std::unique_ptr<RemoteFiles>> remotes_;
};

}  // namespace

DividedFiles DivideFiles(const std::vector<ChosenFile>& files, int64_t total_bytes, const SplitRequest& request) {
  constexpr int64_t kLeastBytes = int64_t{8} << 20U;
  constexpr int64_t kMostBytes = int64_t{1} << 30U;
  const int64_t share = total_bytes / static_cast<int64_t>(request.slots);
  const int64_t bytes = request.split_bytes > 0 ? request.split_bytes : std::clamp(share, kLeastBytes, kMostBytes);
  std::vector<std::string> errands;
  for (std::vector<ChosenFile>& group : Grouped(files, bytes)) errands.push_back(Pack(Errand{std::move(group), bytes}));

  DividedFiles divided;
  std::vector<ChosenFile> parts;
  Spellings spellings;
  for (const std::string& packed : request.scouts(errands)) {
    auto report = Unpack<Report>(packed);
    spellings.merge(report.spellings);
    for (const Scouted& scouted : report.files) {
      const ChosenFile& chosen = files.at(divided.contents.size());
      divided.contents.push_back(scouted.content);
      if (scouted.ranges.empty()) parts.push_back(chosen);
      for (const FileRange& range : scouted.ranges) parts.emplace_back(chosen).range = range;
    }
  }
  for (std::vector<ChosenFile>& group : Grouped(parts, bytes)) {
    divided.splits.push_back(Pack(FileSplit{std::move(group), spellings}));
  }
  return divided;
}

std::unique_ptr<SplitReader> MakeFileSplitReader(SourceSpec spec) {
  return std::make_unique<FileSplitReader>(std::move(spec));
}

}  // namespace lade

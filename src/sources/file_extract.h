#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sources/chosen_files.h"
#include "sources/source.h"

namespace lade {

// The files, and the parts of files, that are new since the saved position.
class FileExtract : public Extract {
 public:
  FileExtract(const SourceSpec& spec, const ExtractRequest& request, Warnings& warnings);

  void AddStream(const NamedPath& path, const Spool& spool);
  void AddFiles(const NamedPath& path, const std::string& shown, const std::vector<ListedFile>& listed);

  bool is_idle() const override { return files_.empty(); }
  StateChanges position() const override { return position_; }
  int64_t total_bytes() const override;
  std::unique_ptr<PieceReader> Read(const Selection& selection) const override;
  std::vector<std::string> Divide(const SplitRequest& request) override;

 private:
  bool IsTooFresh(const ListedFile& file) const;
  std::optional<std::string> SavedFor(const std::string& table, const ListedFile& file) const;
  // Remembers the file, and says how much of its text to pass over; nothing if all of it is loaded.
  std::optional<int64_t> LoadedPart(const std::string& table, const ListedFile& file);

  const SourceSpec& spec_;
  ExtractRequest request_;
  Warnings& warnings_;
  std::vector<ChosenFile> files_;
  StateChanges position_;
};

}  // namespace lade

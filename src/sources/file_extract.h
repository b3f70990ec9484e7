#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.h"
#include "sources/chosen_files.h"
#include "sources/source.h"

namespace lade {

// The files, and the parts of files, that are new since the saved position.
class FileExtract : public Extract {
 public:
  FileExtract(const SourceSpec& spec, const ExtractRequest& request, Warnings& warnings);

  void AddStream(const NamedPath& path, const Spool& spool);
  void AddFiles(const ExtractRequest& request, const NamedPath& path, const std::string& shown, const Listing& listed);

  bool is_idle() const override { return picks_.empty(); }
  StateChanges position() const override;
  int64_t total_bytes() const override { return total_bytes_; }
  std::unique_ptr<PieceReader> Read(const Selection& selection) const override;
  std::vector<std::string> Divide(const SplitRequest& request) override;

 private:
  struct Origin {
    NamedPath path;
    Listing files;
    std::optional<FolderColumns> columns;
  };
  struct Place {
    size_t origin = 0;
    size_t file = 0;
  };
  // What a ChosenFile is made from.
  struct Pick {
    Place place;
    int64_t text_already_loaded = 0;
    bool needs_entry = false;
  };

  Series<ChosenFile> Chosen() const;
  bool IsTooFresh(const ListedFile& file, Mode mode) const;
  // Remembers the file, and says how much of its text to pass over; nothing if all of it is loaded.
  std::optional<int64_t> LoadedPart(Place place, const ListedFile& file, const std::optional<std::string>& saved,
                                    Mode mode);

  const SourceSpec& spec_;
  Warnings& warnings_;
  std::vector<Origin> origins_;
  std::vector<Pick> picks_;
  int64_t total_bytes_ = 0;
  std::vector<std::string> forgotten_;              // Keys of saved entries.
  std::vector<std::pair<Place, Digest>> contents_;  // Of the files whose entries are to be saved.
};

}  // namespace lade

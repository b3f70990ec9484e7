#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "formats/file_pieces.h"
#include "formats/read_context.h"
#include "sources/file_folders.h"
#include "sources/file_listing.h"

namespace lade {

// Small objects cost a round trip each, so the next few are asked for while one is read.
inline constexpr size_t kFilesAhead = 8;

// A file, or a part of one, that a load takes.
struct ChosenFile {
  NamedPath source;
  ListedFile file;
  FolderValues folder_values;
  int64_t text_already_loaded = 0;
  std::optional<FileRange> range;
  bool needs_entry = false;  // It is new, and what to remember of it is yet to be found.

  std::unique_ptr<FilePieces> Open(ReadContext& context) const;
  // Spelled like the header of the same name that some other file may have.
  FolderValues FolderValuesIn(ReadContext& context) const;
};

void Expect(const ListedFile& file);

std::unique_ptr<PieceReader> ReadFiles(Series<ChosenFile> files, ReadContext context);

}  // namespace lade

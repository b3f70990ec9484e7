#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/selection.h"
#include "model/record_block.h"
#include "sources/file_listing.h"

namespace lade {

// What a folder named `column=value` says of the records below it.
struct FolderValue {
  std::string column;
  std::optional<std::string> text;
  TypedArray value;  // One row.
};
using FolderValues = std::vector<FolderValue>;

// The columns that the folders of a hive tree stand for.
class FolderColumns {
 public:
  // Throws if `hiveTypes` names a column that no folder does.
  FolderColumns(const SourceSpec& spec, const Listing& files);

  // One for each column; NULL where the file is in no such folder. Throws if a value does not fit its type.
  FolderValues ValuesFor(const ListedFile& file) const;

 private:
  FolderValues TextsOf(const ListedFile& file) const;
  TypedArray Typed(const FolderValue& value, const ListedFile& file) const;

  const SourceSpec& spec_;
  std::vector<std::string> columns_;
};

// Adds those that the file does not have itself.
void AddFolderColumns(const FolderValues& values, const Selection& selection, RecordBlock& block);

}  // namespace lade

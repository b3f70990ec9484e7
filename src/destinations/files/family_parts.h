#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "destinations/files/folder_plan.h"
#include "destinations/files/part_writer.h"

namespace lade {

// The files of a table and its children, as one process writes them.
class FamilyParts {
 public:
  struct Block : EncodedBlock {
    std::vector<PartWriter::Block> tables;
    FittedTable quarantine;  // Not written here.
  };

  // `mark` goes into the files' names.
  FamilyParts(const FolderContext& context, const LoadPlan& plan, const std::string& mark);

  const FolderPlan& folders() const { return folders_; }
  // Safe to call from any thread.
  std::unique_ptr<Block> Encode(FittedBlock block) const;
  void Write(Block& block);
  // As in PartWriter.
  std::vector<StoredFile> Finish(size_t table, bool shows_columns) { return parts_[table].Finish(shows_columns); }

 private:
  FolderPlan folders_;
  std::deque<PartWriter> parts_;  // One for each of the plan's tables.
};

// What an attempt at a split has written for each of the plan's tables.
using FolderParcel = std::vector<std::vector<StoredFile>>;

}  // namespace lade

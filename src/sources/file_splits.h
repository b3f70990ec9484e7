#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/hash.h"
#include "sources/chosen_files.h"
#include "sources/source.h"

namespace lade {

struct DividedFiles {
  std::vector<std::string> splits;
  std::vector<std::optional<Digest>> contents;  // One for each file; known for those that need an entry.
};

// Small files share a split, and large ones are cut. All reading that this takes is done by the scouts.
DividedFiles DivideFiles(const std::vector<ChosenFile>& files, int64_t total_bytes, const SplitRequest& request);

std::unique_ptr<SplitReader> MakeFileSplitReader(SourceSpec spec);

}  // namespace lade

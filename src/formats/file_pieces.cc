#include "formats/file_pieces.h"

namespace lade {

// Only reading from the start tells a line break in quotes from the end of a record, and gives lines their numbers.
std::vector<FileRange> FilePieces::Ranges(int64_t bytes) {
  std::vector<FileRange> ranges;
  for (std::optional<FileCut> cut = CutHere(); cut; cut = CutHere()) {
    if (!Next()) return CutHere() ? ranges : std::vector<FileRange>();
    if (!ranges.empty() && cut->position - ranges.back().from.position < bytes) continue;
    if (!ranges.empty()) ranges.back().until = cut->position;
    ranges.push_back({*cut});
  }
  return {};
}

}  // namespace lade

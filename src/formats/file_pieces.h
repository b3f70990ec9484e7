#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/input_file.h"
#include "model/record_block.h"

namespace lade {

// The pieces of one file.
class FilePieces : public PieceReader {
 public:
  // In place of reading the pieces: ranges of about this size that hold them all. None if the file cannot be cut.
  virtual std::vector<FileRange> Ranges(int64_t bytes);

 protected:
  // Where the next piece starts, if a range could start there too.
  virtual std::optional<FileCut> CutHere() const { return std::nullopt; }
};

}  // namespace lade

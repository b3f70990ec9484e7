#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "formats/file_pieces.h"
#include "formats/text_window.h"

namespace lade {

// JSON Lines, a list of any length, or documents one after another; the content decides which.
// `named_lines` says that the file's name or the user calls it JSON Lines.
std::unique_ptr<FilePieces> ReadJson(std::unique_ptr<TextWindow> window, bool named_lines, ReadContext& context);

struct JsonRecord {
  std::string_view text;  // With TextChunk::kPadding readable bytes after it, kept alive by the block.
  int64_t row_number = 0;
};

// Fills a block that has its file and storage set. A line that is not a JSON object is set aside; in any other
// layout it is a sign of a damaged file, and throws.
void DecodeJsonRecords(const std::vector<JsonRecord>& records, bool are_lines, const Selection& selection,
                       RecordBlock& block);

}  // namespace lade

#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "formats/file_pieces.h"
#include "formats/read_context.h"
#include "io/input_file.h"

namespace lade {

// The format that a file's name suggests, looking past `.gz` and `.zst`.
std::optional<FileFormat> FormatByName(std::string_view name);

// A file's name without its folder, compression ending and extension.
std::string BareName(std::string_view path);

// Reads a file in the format that the settings give, or else its content and name show.
std::unique_ptr<FilePieces> ReadFile(const InputFile& file, ReadContext& context);

// For a file whose first `old_size` bytes are as they were: how much of its text they hold, if it is a text file
// and what follows starts a new record.
std::optional<int64_t> TextBeforeGrowth(const InputFile& file, int64_t old_size, const FileSettings& settings);

}  // namespace lade

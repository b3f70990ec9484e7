#pragma once

#include "formats/file_writer.h"
#include "model/record_block.h"

namespace lade {

// On one line, and with dates and times in ISO form.
void AppendJsonValue(const TypedArray& column, int64_t row, std::string& out);
std::string JsonTypeName(const Type& type);

// One object to a line: by themselves for JSON Lines, and inside a list for JSON.
std::unique_ptr<Encoder> MakeJsonEncoder(const WriteSettings& settings, const std::vector<OutputColumn>& columns,
                                         int64_t most_held_bytes);

}  // namespace lade

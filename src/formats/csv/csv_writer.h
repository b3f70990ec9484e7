#pragma once

#include "formats/file_writer.h"

namespace lade {

// UTF-8 with line feeds. NULL is an empty field, and the empty string is "".
std::unique_ptr<Encoder> MakeCsvEncoder(const WriteSettings& settings, const std::vector<OutputColumn>& columns,
                                        int64_t most_held_bytes);

}  // namespace lade

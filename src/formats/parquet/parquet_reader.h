#pragma once

#include <memory>

#include "formats/file_pieces.h"
#include "formats/read_context.h"
#include "io/input_file.h"

namespace lade {

std::unique_ptr<FilePieces> ReadParquet(const InputFile& file, ReadContext& context);

}  // namespace lade

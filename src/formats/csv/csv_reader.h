#pragma once

#include <memory>

#include "formats/file_pieces.h"
#include "formats/text_window.h"

namespace lade {

std::unique_ptr<FilePieces> ReadCsv(std::unique_ptr<TextWindow> window, ReadContext& context);

}  // namespace lade

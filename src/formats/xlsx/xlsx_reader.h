#pragma once

#include <memory>

#include "formats/file_pieces.h"
#include "formats/read_context.h"
#include "formats/xlsx/workbook.h"
#include "io/input_file.h"

namespace lade {

// The records of the sheet that the settings name, or else of the first visible one that holds a table.
std::unique_ptr<FilePieces> ReadXlsx(const InputFile& file, ReadContext& context);

// The same for a workbook from elsewhere, of which `file` gives the name and size. Rows up to `rows_loaded` are
// skipped.
std::unique_ptr<FilePieces> ReadWorkbook(std::unique_ptr<Workbook> book, const InputFile& file, int64_t rows_loaded,
                                         ReadContext& context);

}  // namespace lade

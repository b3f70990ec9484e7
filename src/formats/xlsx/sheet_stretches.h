#pragma once

#include <memory>
#include <string>

#include "formats/xlsx/cell_parser.h"
#include "formats/xlsx/workbook.h"
#include "formats/xlsx/zip_archive.h"

namespace lade::xlsx {

// Reads a worksheet part on every core, and gives the rows and errors that a SheetParser would. The context must
// outlive the reader.
std::unique_ptr<SheetReader> ReadInStretches(ZipPart part, const CellContext& context, std::string place,
                                             size_t stretch_bytes);

}  // namespace lade::xlsx

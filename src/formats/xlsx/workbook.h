#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/cell.h"

namespace lade {

struct SheetCell {
  // Gaps and empty cells are kNull. Dates and timestamps are kString, in ISO form. Errors (#N/A) are kString.
  CellKind kind = CellKind::kNull;
  std::string text;
};

struct SheetRow {
  int64_t number = 0;            // As the spreadsheet shows it, from 1.
  std::vector<SheetCell> cells;  // From column A to the last cell that holds a value.
};

// Streams the rows of one sheet.
class SheetReader {
 public:
  virtual ~SheetReader() = default;
  // Fills `row` with the next row that holds a value; false at the end.
  virtual bool Next(SheetRow& row) = 0;
};

struct SheetInfo {
  std::string name;
  bool hidden = false;
};

// An .xlsx file. A damaged one, or one past a limit, throws an Error that names it.
class Workbook {
 public:
  // `stretch_bytes` is how much XML a core parses at a time. What is read does not depend on it.
  static std::unique_ptr<Workbook> Open(std::shared_ptr<arrow::io::RandomAccessFile> file, const std::string& name,
                                        size_t stretch_bytes = size_t{128} << 10U);
  virtual ~Workbook() = default;

  // Worksheets in tab order.
  virtual const std::vector<SheetInfo>& sheets() const = 0;
  // The workbook must outlive the reader.
  virtual std::unique_ptr<SheetReader> Read(size_t sheet) = 0;
};

}  // namespace lade

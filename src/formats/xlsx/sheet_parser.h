#pragma once

#include <cstdint>
#include <string>

#include "formats/xlsx/cell_parser.h"
#include "formats/xlsx/workbook.h"
#include "formats/xlsx/xml_parser.h"

namespace lade::xlsx {

// Streams a worksheet on one thread. Errors name `place`, and the row or cell. The context must outlive it.
class SheetParser final : public SheetReader, XmlHandler {
 public:
  // How far the rows have got, empty ones included. A row that states no number follows the one before it.
  struct Numbering {
    int64_t first = 0;
    int64_t last = 0;
    bool any_is_stated = false;  // By a row, or by any of its cells.
  };

  SheetParser(XmlInput input, const CellContext& context, std::string place, int64_t rows_before);

  bool Next(SheetRow& row) override;
  const Numbering& numbering() const { return numbering_; }

 private:
  void OnStart(const XmlElement& element) override;
  void OnEnd(const XmlElement& element) override;
  void OnText(std::string_view text) override { cell_.OnText(text); }
  void BeginRow(const XmlElement& element);
  void SetNumber(int64_t number);
  void EndRow();
  void BeginCell(const XmlElement& element);
  void EndCell();
  SheetCell& ExtendRow();
  std::string Place() const;

  std::string place_;
  CellParser cell_;
  XmlParser xml_;
  Numbering numbering_;
  SheetRow* row_ = nullptr;
  bool in_data_ = false;
  bool in_row_ = false;
  bool in_cell_ = false;
  bool number_is_stated_ = false;  // If not, the row's first cell may state it.
  int64_t number_ = 0;
  int64_t column_ = 0;
  size_t last_width_ = 0;
  size_t bytes_ = 0;
};

}  // namespace lade::xlsx

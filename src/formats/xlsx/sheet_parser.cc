#include "formats/xlsx/sheet_parser.h"

#include <fmt/format.h>

#include "base/limits.h"
#include "base/text.h"
#include "formats/xlsx/cell_reference.h"
#include "formats/xlsx/damage.h"

namespace lade::xlsx {
namespace {

// <worksheet><sheetData><row><c>
constexpr int kDataDepth = 2;
constexpr int kRowDepth = 3;
constexpr int kCellDepth = 4;

constexpr XmlLimit kGapLimit = {size_t{16} << 20U, "the XML before or between rows"};
constexpr XmlLimit kRowLimit = {kMaxRecordBytes, "the row"};
// Merged ranges, links and conditional formats follow the rows, and there may be some for each row.
constexpr XmlLimit kTrailerLimit = {size_t{256} << 20U, "the XML after the rows"};

}  // namespace

SheetParser::SheetParser(XmlInput input, const CellContext& context, std::string place, int64_t rows_before)
    : place_(std::move(place)),
      cell_(context),
      xml_(std::move(input), "worksheet", *this, kGapLimit),
      numbering_{.last = rows_before} {}

bool SheetParser::Next(SheetRow& row) try {
  row_ = &row;
  row.cells.clear();
  return xml_.Run();
} catch (const Error& error) {
  throw Placed(error, Place());
}

void SheetParser::OnStart(const XmlElement& element) {
  if (in_cell_) return cell_.OnStart(element);
  if (element.depth == kDataDepth) in_data_ = element.name == "sheetData";
  if (in_data_ && element.name == "row") BeginRow(element);
  if (in_data_ && element.name == "c") BeginCell(element);
}

void SheetParser::OnEnd(const XmlElement& element) {
  if (in_cell_) return element.depth == kCellDepth ? EndCell() : cell_.OnEnd(element);
  if (in_row_ && element.depth == kRowDepth) EndRow();
  if (in_data_ && element.depth == kDataDepth) xml_.Limit(kTrailerLimit);
}

void SheetParser::BeginRow(const XmlElement& element) {
  if (element.depth != kRowDepth) throw Damaged("a row is inside another element");
  const std::optional<std::string_view> stated = element.Attribute("r");
  const std::optional<int64_t> number = stated ? ParseWhole(*stated) : numbering_.last + 1;
  if (!number || *number < 1) throw Damaged(Excerpt(stated.value_or("")) + " is not a row number");
  SetNumber(*number);
  number_is_stated_ = stated.has_value();
  if (stated) numbering_.any_is_stated = true;
  in_row_ = true;
  column_ = 0;
  bytes_ = 0;
  xml_.Limit(kRowLimit);
}

void SheetParser::SetNumber(int64_t number) {
  if (number <= numbering_.last) {
    throw Damaged(fmt::format("rows are out of order: row {} follows row {}", number, numbering_.last));
  }
  if (number > kLastRow)
    throw Damaged(fmt::format("row {} is past the last row, {}", Grouped(number), Grouped(kLastRow)));
  number_ = number;
}

void SheetParser::EndRow() {
  in_row_ = false;
  if (numbering_.first == 0) numbering_.first = number_;
  numbering_.last = number_;
  xml_.Limit(kGapLimit);
  if (row_->cells.empty()) return;
  row_->number = number_;
  last_width_ = row_->cells.size();
  xml_.Pause();
}

void SheetParser::BeginCell(const XmlElement& element) {
  if (!in_row_ || element.depth != kCellDepth) throw Damaged("a cell is not directly inside a row");
  const std::optional<std::string_view> stated = element.Attribute("r");
  const CellReference at = stated ? ParseCellReference(*stated) : CellReference{column_ + 1, number_};
  if (stated) numbering_.any_is_stated = true;
  if (column_ == 0 && !number_is_stated_) SetNumber(at.row);
  if (at.column > kLastColumn) throw Damaged("a cell is past the last column, XFD");
  if (at.row != number_ || at.column <= column_) {
    throw Damaged(fmt::format("the cell {}{} is out of order", ColumnLetters(at.column), at.row));
  }
  column_ = at.column;
  in_cell_ = true;
  cell_.Begin(element);
}

void SheetParser::EndCell() {
  if (cell_.HasValue()) {
    SheetCell& cell = ExtendRow();
    cell_.Spell(cell);
    // The limit on the row's XML does not cover the shared strings that it names.
    bytes_ += cell.text.size();
    if (bytes_ > kMaxRecordBytes) {
      throw Error({}, fmt::format("the row is larger than the limit of {} MiB", kMaxRecordBytes >> 20U),
                  "shorten or remove the row");
    }
  }
  in_cell_ = false;
}

// Extends the row with NULLs as far as the current column, and gives that cell.
SheetCell& SheetParser::ExtendRow() {
  row_->cells.reserve(last_width_);
  row_->cells.resize(static_cast<size_t>(column_));
  return row_->cells.back();
}

std::string SheetParser::Place() const {
  if (in_cell_) return fmt::format("{}, cell {}{}", place_, ColumnLetters(column_), number_);
  return in_row_ ? fmt::format("{}, row {}", place_, number_) : place_;
}

}  // namespace lade::xlsx

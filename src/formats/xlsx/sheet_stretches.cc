#include "formats/xlsx/sheet_stretches.h"

#include <optional>
#include <vector>

#include "formats/xlsx/cell_reference.h"
#include "formats/xlsx/damage.h"
#include "formats/xlsx/parsed_stretches.h"
#include "formats/xlsx/sheet_parser.h"

namespace lade::xlsx {
namespace {

struct Stretch {
  std::vector<SheetRow> rows;
  SheetParser::Numbering numbering;
};

// A few bytes of XML can name a long shared string, or a far column. Rows like that are streamed, one at a time.
std::optional<Stretch> ParseStretch(XmlInput input, const CellContext& context) {
  constexpr size_t kMostBytes = size_t{8} << 20U;
  SheetParser parser(std::move(input), context, {}, 0);
  Stretch stretch;
  size_t bytes = 0;
  for (SheetRow row; parser.Next(row); stretch.rows.push_back(std::exchange(row, {}))) {
    bytes += row.cells.capacity() * sizeof(SheetCell);
    for (const SheetCell& cell : row.cells) bytes += cell.text.size();
    if (bytes > kMostBytes) return std::nullopt;
  }
  stretch.numbering = parser.numbering();
  return stretch;
}

class StretchReader final : public SheetReader {
 public:
  StretchReader(ZipPart part, const CellContext& context, std::string place, size_t stretch_bytes)
      : context_(context),
        place_(std::move(place)),
        stretches_(XmlCutter(std::move(part), {{"worksheet", "sheetData"}, "row"}, stretch_bytes),
                   [&context](XmlInput input) { return ParseStretch(std::move(input), context); }) {}

  bool Next(SheetRow& row) override {
    while (!rest_ && given_ == rows_.size()) Advance();
    if (rest_) return rest_->Next(row);
    row = std::move(rows_[given_++]);
    return true;
  }

 private:
  void Advance() try {
    if (stretches_.Offer([this](Stretch& stretch) { return Take(stretch); })) return;
    rest_.emplace(stretches_.Rest(), context_, place_, last_number_);
  } catch (const Error& error) {
    throw Placed(error, place_);
  }

  // A stretch was numbered as if it began the sheet. So one that states a number only after its first row seems to be
  // out of order, and is left to the stream.
  bool Take(Stretch& stretch) {
    const SheetParser::Numbering& numbering = stretch.numbering;
    const int64_t shift = numbering.any_is_stated ? 0 : last_number_;
    if (numbering.first + shift <= last_number_ || numbering.last + shift > kLastRow) return false;
    for (SheetRow& row : stretch.rows) row.number += shift;
    last_number_ = numbering.last + shift;
    rows_ = std::move(stretch.rows);
    given_ = 0;
    return true;
  }

  const CellContext& context_;
  std::string place_;
  ParsedStretches<Stretch> stretches_;
  std::vector<SheetRow> rows_;
  size_t given_ = 0;
  int64_t last_number_ = 0;
  std::optional<SheetParser> rest_;
};

}  // namespace

std::unique_ptr<SheetReader> ReadInStretches(ZipPart part, const CellContext& context, std::string place,
                                             size_t stretch_bytes) {
  return std::make_unique<StretchReader>(std::move(part), context, std::move(place), stretch_bytes);
}

}  // namespace lade::xlsx

#include "formats/xlsx/xlsx_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>

#include "base/error.h"
#include "base/text.h"
#include "formats/arena.h"
#include "formats/header.h"

namespace lade {
namespace {

constexpr size_t kSampleRows = 100;
constexpr size_t kBlockBytes = size_t{1} << 20U;

size_t BytesOf(const SheetRow& row) {
  size_t bytes = 0;
  for (const SheetCell& cell : row.cells) bytes += sizeof(Cell) + cell.text.size();
  return bytes;
}

std::vector<std::string> TextsOf(const SheetRow& row) {
  std::vector<std::string> texts;
  texts.reserve(row.cells.size());
  for (const SheetCell& cell : row.cells) texts.push_back(cell.text);
  return texts;
}

void FillBlock(const std::vector<SheetRow>& rows, const GridColumns& columns, RecordBlock& block) {
  const auto arena = std::make_shared<Arena>();
  std::vector<std::vector<Cell>> cells(columns.size(), std::vector(rows.size(), Cell{.kind = CellKind::kNull}));
  for (const SheetRow& row : rows) {
    for (size_t i = 0; i < row.cells.size(); ++i) {
      cells[i][block.row_numbers.size()] = Cell::Of(row.cells[i].kind, arena->Keep(row.cells[i].text));
    }
    block.row_numbers.push_back(row.number);
  }
  block.storage = {arena};
  columns.Fill(std::move(cells), block);
}

class XlsxReader : public FilePieces {
 public:
  XlsxReader(std::unique_ptr<Workbook> book, const InputFile& file, int64_t rows_loaded, ReadContext& context)
      : name_(file.name), unreported_bytes_(file.size), context_(context), book_(std::move(book)) {
    if (context.settings.sheet.empty()) {
      ChooseSheet();
    } else {
      OpenSheet(NamedSheet(context.settings.sheet));
    }
    if (!ahead_.empty()) TakeHeader();
    while (ReadAhead(1) && ahead_.front().number <= rows_loaded) ahead_.pop_front();
  }

  std::optional<Piece> Next() override {
    std::vector<SheetRow> rows;
    size_t width = header_.size();
    for (size_t bytes = 0; bytes + (rows.size() * width * sizeof(Cell)) < 2 * kBlockBytes && ReadAhead(1);) {
      bytes += BytesOf(ahead_.front());
      width = std::max(width, ahead_.front().cells.size());
      rows.push_back(std::move(ahead_.front()));
      ahead_.pop_front();
    }
    if (width == 0 || (std::exchange(started_, true) && rows.empty())) return std::nullopt;
    // A value to the right of the header gets a column named by its position.
    header_.resize(width);
    GridColumns columns(header_, context_.settings.header_row != 0, context_, name_);
    RecordBlock block{.file = name_,
                      .format = kXlsxBlock,
                      .numbering = "row",
                      .source_bytes = ReadAhead(1) ? 0 : std::exchange(unreported_bytes_, 0)};
    return [rows = std::move(rows), columns = std::move(columns), block = std::move(block),
            &settings = context_.settings]() mutable {
      FillBlock(std::exchange(rows, {}), columns, block);
      ApplyNullMarkers(settings.null_markers, block);
      return std::move(block);
    };
  }

 private:
  bool ReadAhead(size_t rows) {
    for (size_t bytes = 0; sheet_ && ahead_.size() < rows && bytes < 8 * kBlockBytes;) {
      SheetRow row;
      if (!sheet_->Next(row)) sheet_.reset();
      bytes += BytesOf(row);
      if (sheet_) ahead_.push_back(std::move(row));
    }
    return !ahead_.empty();
  }

  void OpenSheet(size_t index) {
    ahead_.clear();
    sheet_.reset();
    sheet_ = book_->Read(index);
    ReadAhead(kSampleRows);
  }

  std::vector<std::string> SheetNames() const {
    std::vector<std::string> names;
    for (const SheetInfo& sheet : book_->sheets()) names.push_back(sheet.name);
    return names;
  }

  size_t NamedSheet(const std::string& wanted) const {
    const std::vector<std::string> names = SheetNames();
    const auto found = std::ranges::find(names, FoldName(wanted), FoldName);
    if (found != names.end()) return static_cast<size_t>(found - names.begin());
    const int64_t number = ParseWhole(wanted).value_or(0);
    if (number >= 1 && number <= std::ssize(names)) return static_cast<size_t>(number - 1);
    throw UsageError(name_, fmt::format("it has no sheet {}", Excerpt(wanted)), Suggest(wanted, names));
  }

  void ChooseSheet() {
    // A cover sheet of notes has one column, so it is chosen only if no sheet has more.
    std::optional<size_t> chosen;
    bool is_table = false;
    for (size_t i = 0; i < book_->sheets().size() && !is_table; ++i) {
      if (book_->sheets()[i].hidden) continue;
      OpenSheet(i);
      is_table = std::ranges::count_if(ahead_, [](const SheetRow& row) { return row.cells.size() > 1; }) > 1;
      if (is_table || (!chosen && !ahead_.empty())) chosen = i;
    }
    if (!chosen) return;
    if (!is_table) OpenSheet(*chosen);
    if (book_->sheets().size() == 1) return;
    context_.warnings.Add("sheet", fmt::format("{}: read the sheet {} of {}; --sheet picks another", name_,
                                               Excerpt(book_->sheets()[*chosen].name), fmt::join(SheetNames(), ", ")));
  }

  int64_t GuessHeaderRow() const {
    Grid grid;
    std::vector<int64_t> numbers;
    for (const SheetRow& row : ahead_) {
      if (!numbers.empty() && row.number > numbers.back() + 1) {
        grid.emplace_back();
        numbers.push_back(row.number - 1);
      }
      grid.push_back(TextsOf(row));
      numbers.push_back(row.number);
    }
    const int64_t number = numbers[FindHeader(grid).value_or(0)];
    if (number > numbers[0]) {
      context_.warnings.Add("title", fmt::format("{}: skipped {} above the header; --header-row overrides that", name_,
                                                 Counted(number - 1, "row")));
    }
    return number;
  }

  void TakeHeader() {
    const int64_t number = context_.settings.header_row ? *context_.settings.header_row : GuessHeaderRow();
    if (number == 0) return;
    while (ReadAhead(1) && ahead_.front().number < number) ahead_.pop_front();
    if (ahead_.empty() || ahead_.front().number != number) {
      throw Error(name_, fmt::format("row {} is empty, so it cannot be the header", number), "check --header-row");
    }
    header_ = TextsOf(ahead_.front());
    ahead_.pop_front();
  }

  std::string name_;
  int64_t unreported_bytes_;
  ReadContext& context_;
  std::unique_ptr<Workbook> book_;
  std::unique_ptr<SheetReader> sheet_;
  std::deque<SheetRow> ahead_;
  std::vector<std::string> header_;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<FilePieces> ReadXlsx(const InputFile& file, ReadContext& context) {
  return ReadWorkbook(Workbook::Open(file.data, file.name), file, 0, context);
}

std::unique_ptr<FilePieces> ReadWorkbook(std::unique_ptr<Workbook> book, const InputFile& file, int64_t rows_loaded,
                                         ReadContext& context) {
  return std::make_unique<XlsxReader>(std::move(book), file, rows_loaded, context);
}

}  // namespace lade

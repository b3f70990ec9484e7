#include "formats/xlsx/xlsx_writer.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <future>
#include <optional>

#include "base/error.h"
#include "base/ordered_map.h"
#include "base/text.h"
#include "formats/xlsx/cell_writer.h"
#include "formats/xlsx/package_parts.h"
#include "io/spool_copy.h"

namespace lade {
namespace {

using xlsx::CellWriter;
using xlsx::kRowMark;

constexpr int64_t kMostSheetRows = 1'048'576;

struct LongCell {
  int64_t row = 0;
  size_t column = 0;
  size_t length = 0;
};

// One for each row, with marks for its number.
using RowsXml = std::vector<std::string>;

struct WrittenRows : EncodedRows {
  std::shared_ptr<RowsXml> xml = std::make_shared<RowsXml>();
  std::vector<xlsx::ColumnNotes> notes;
  std::optional<LongCell> long_cell;  // The first that is too long.
};

struct WorkbookSetup {
  WriteSettings settings;
  std::vector<OutputColumn> columns;
  std::string place;
};

// `append(cells, row, column, out)` spells one cell, and gives the length of its text.
template <typename Append>
std::unique_ptr<WrittenRows> SpellRows(const WorkbookSetup& setup, int64_t count, const Append& append) {
  std::vector<CellWriter> cells;
  cells.reserve(setup.columns.size());
  for (size_t i = 0; i < setup.columns.size(); ++i) cells.emplace_back(i, setup.settings.truncate_timestamps);
  auto rows = std::make_unique<WrittenRows>();
  std::string xml;
  for (int64_t row = 0; row < count; ++row) {
    xml.assign("<row r=\"").append(1, kRowMark).append("\">");
    for (size_t i = 0; i < cells.size(); ++i) {
      const size_t length = append(cells[i], row, i, xml);
      if (length > xlsx::kMostCellCharacters && !rows->long_cell) rows->long_cell = {row, i, length};
    }
    rows->xml->push_back(xml += "</row>");
  }
  for (const CellWriter& column : cells) rows->notes.push_back(column.notes());
  return rows;
}

Deflated PackRows(const std::shared_ptr<const RowsXml>& rows, int64_t rows_before) {
  constexpr size_t kMostHeldBytes = size_t{512} << 10U;
  Deflated packed;
  std::string xml;
  const auto pack = [&] {
    const Deflated more = Deflate(xml);
    packed.bytes += more.bytes;
    packed.totals.Add(more.totals);
    xml.clear();
  };
  for (std::string_view row : *rows) {
    const fmt::format_int number(++rows_before);
    for (size_t mark = 0; (mark = row.find(kRowMark)) != std::string_view::npos; row.remove_prefix(mark + 1)) {
      xml.append(row.substr(0, mark)).append(number.data(), number.size());
    }
    xml += row;
    if (xml.size() >= kMostHeldBytes) pack();
  }
  pack();
  return packed;
}

class WorkbookFile : public FileWriter {
 public:
  WorkbookFile(const WorkbookSetup& setup, ByteSink sink)
      : setup_(setup),
        sink_(std::move(sink)),
        sheet_{.settings = setup.settings.sheet,
               .has_header = setup.settings.header && !setup.columns.empty(),
               .widths = std::vector<size_t>(setup.columns.size())},
        kept_as_text_(setup.columns.size()) {
    if (!sheet_.has_header) return;
    Add(*SpellRows(setup, 1, [&](CellWriter& cells, int64_t, size_t column, std::string& out) {
      return cells.AppendString(setup.columns[column].name, xlsx::CellStyle::kHeader, out);
    }));
    constexpr size_t kFilterButton = 3;
    for (size_t& width : sheet_.widths) width += setup.settings.sheet.auto_filter ? kFilterButton : 1;
  }

  void Append(const EncodedRows& rows) override { Add(static_cast<const WrittenRows&>(rows)); }

  std::vector<std::string> Finish() override {
    if (sheet_.rows > kMostSheetRows) {
      throw Error(setup_.place,
                  fmt::format("there are {}{}, and a sheet holds at most {}",
                              Counted(sheet_.rows - (sheet_.has_header ? 1 : 0), "row"),
                              sheet_.has_header ? " and a header" : "", Grouped(kMostSheetRows)),
                  "write Parquet or CSV, or keep fewer rows with `where`");
    }
    AwaitPacking(0);
    Store(Deflate(xlsx::SheetEnd(sheet_)));
    const Deflated start = Deflate(xlsx::SheetStart(sheet_));
    DeflateTotals totals = start.totals;
    totals.Add(totals_);
    const InputFile rest = packed_.Open(setup_.place);
    xlsx::ZipWriter zip(sink_);
    xlsx::AddPackageParts(sheet_, zip);
    zip.Add(xlsx::kSheetPart, totals, start.bytes.size() + static_cast<uint64_t>(rest.size), [&] {
      sink_(start.bytes);
      CopyOut(rest, sink_);
    });
    zip.Finish();
    return Warnings();
  }

 private:
  void Add(const WrittenRows& rows) {
    if (const auto& cell = rows.long_cell) {
      throw Error(fmt::format("{}, row {}, column {}", setup_.place, sheet_.rows + cell->row + 1,
                              Excerpt(setup_.columns[cell->column].name)),
                  fmt::format("the cell has {} characters, and Excel holds at most {}",
                              Grouped(static_cast<int64_t>(cell->length)), Grouped(xlsx::kMostCellCharacters)),
                  "write Parquet or CSV, or exclude the column");
    }
    for (size_t i = 0; i < rows.notes.size(); ++i) {
      sheet_.widths[i] = std::max(sheet_.widths[i], rows.notes[i].width);
      kept_as_text_[i] += rows.notes[i].kept_as_text;
    }
    const int64_t rows_before = std::exchange(sheet_.rows, sheet_.rows + std::ssize(*rows.xml));
    // Rows past the limit are only counted, so that the refusal can say how many there are.
    if (sheet_.rows > kMostSheetRows) return;
    // Deflating takes longest, but cannot begin until the rows have their numbers.
    packing_.push_back(std::async(std::launch::async, PackRows, rows.xml, rows_before));
    AwaitPacking(UsableCores());
  }

  void AwaitPacking(size_t most_left) {
    for (; packing_.size() > most_left; packing_.pop_front()) Store(packing_.front().get());
  }

  void Store(const Deflated& deflated) {
    packed_.Append(deflated.bytes);
    totals_.Add(deflated.totals);
  }

  std::vector<std::string> Warnings() const {
    std::vector<std::string> warnings;
    for (size_t i = 0; i < kept_as_text_.size(); ++i) {
      if (kept_as_text_[i] == 0) continue;
      const OutputColumn& column = setup_.columns[i];
      warnings.push_back(fmt::format("{}, column {}: {} written as text, since Excel holds only {}", setup_.place,
                                     column.name, Counted(kept_as_text_[i], "value"),
                                     column.type.IsNumber() ? "finite numbers of 15 digits"
                                                            : "dates from March 1900 to 9999, to the millisecond"));
    }
    return warnings;
  }

  const WorkbookSetup& setup_;
  ByteSink sink_;
  xlsx::SheetOutline sheet_;
  std::vector<int64_t> kept_as_text_;
  std::deque<std::future<Deflated>> packing_;
  Spool packed_;
  DeflateTotals totals_;
};

class XlsxEncoder : public Encoder {
 public:
  explicit XlsxEncoder(WorkbookSetup setup) : setup_(std::move(setup)) {}

  std::unique_ptr<EncodedRows> Encode(const arrow::RecordBatch& rows) const override {
    std::vector<TypedArray> arrays;
    for (const auto& array : rows.columns()) arrays.push_back({setup_.columns[arrays.size()].type, array});
    return SpellRows(setup_, rows.num_rows(), [&](CellWriter& cells, int64_t row, size_t column, std::string& out) {
      return cells.Append(arrays[column], row, out);
    });
  }

  std::unique_ptr<FileWriter> Open(ByteSink sink) const override {
    return std::make_unique<WorkbookFile>(setup_, std::move(sink));
  }

  std::string TypeName(const OutputColumn& column) const override {
    const Kind kind = column.type.kind;
    if (column.type.IsNumber()) return "number";
    if (column.type.IsMoment()) return "date and time";
    return kind == Kind::kBoolean || kind == Kind::kDate || kind == Kind::kTime ? ToString(Type::Of(kind)) : "text";
  }

 private:
  WorkbookSetup setup_;
};

}  // namespace

std::unique_ptr<Encoder> MakeXlsxEncoder(const WriteSettings& settings, std::vector<OutputColumn> columns,
                                         std::string place) {
  return std::make_unique<XlsxEncoder>(WorkbookSetup{settings, std::move(columns), std::move(place)});
}

}  // namespace lade

#include "formats/csv/csv_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/byte_scan.h"
#include "formats/csv/layout.h"
#include "formats/header.h"

namespace lade {
namespace {

struct CsvFile {
  std::string name;
  CsvLayout layout;
  GridColumns columns;
  const ReadContext& context;
};

// Turns whole records into a block.
class CsvDecoder {
 public:
  CsvDecoder(const CsvFile& file, const TextChunk& chunk)
      : file_(file),
        arena_(std::make_shared<Arena>()),
        tokenizer_(chunk.text, file.layout.dialect, *arena_),
        end_(chunk.text.data() + chunk.text.size()),
        line_(chunk.first_line),
        all_utf8_(IsUtf8(chunk.text)),
        cells_(file.columns.size()),
        block_{.file = file.name,
               .format = kCsvBlock,
               .delimiter = file.layout.dialect.delimiter,
               .source_bytes = chunk.source_bytes,
               .storage = {chunk.storage, arena_}} {
    // What a crash or an unfinished download leaves in space that was set aside for the file.
    if (chunk.text.ends_with(std::string(16, '\0'))) {
      throw Error(file.name, "it ends in a run of zero bytes, so it was cut off while being written",
                  "get a complete copy");
    }
    const auto most_records = static_cast<size_t>(chunk.line_breaks) + 1;
    block_.row_numbers.reserve(most_records);
    for (std::vector<Cell>& column : cells_) {
      column.resize(most_records);
      columns_.push_back(column.data());
    }
  }

  RecordBlock Decode() && {
    while (!tokenizer_.AtEnd()) ReadRecord();
    file_.columns.Fill(std::move(cells_), block_);
    return std::move(block_);
  }

 private:
  bool IsMarker(const CsvField& field) const {
    const auto& markers = file_.context.settings.null_markers;
    // Quotes set a real "NA" apart from the marker, unless the writer put them around everything.
    return (!field.quoted || field.text.empty() || file_.layout.quotes_everything) &&
           std::ranges::find(markers, field.text) != markers.end();
  }

  void ReadRecord() {
    const char* start = tokenizer_.position();
    const size_t row = block_.row_numbers.size();
    const size_t width = columns_.size();
    const bool has_markers = !file_.context.settings.null_markers.empty();
    size_t fields = 0;
    for (CsvField field; !field.ends_record; ++fields) {
      field = tokenizer_.Next();
      const bool is_null = (field.text.empty() && !field.quoted) || (has_markers && IsMarker(field));
      // A wide row writes to more places than the processor follows by itself.
      if (const size_t ahead = fields + 16; ahead < width) __builtin_prefetch(columns_[ahead] + row, 1);
      if (fields < width) columns_[fields][row] = Cell::Of(is_null ? CellKind::kNull : CellKind::kText, field.text);
    }
    const CsvTokenizer::Notes notes = tokenizer_.TakeNotes();
    const bool is_plain = fields == width && all_utf8_ && !notes.stray_quote && !notes.unclosed_quote &&
                          static_cast<unsigned char>(*start) > ' ' && columns_[0][row].size > 0;
    if (is_plain || KeepUnusual({start, std::min(tokenizer_.position(), end_)}, fields, notes)) {
      block_.row_numbers.push_back(line_);
    }
    line_ += 1 + notes.line_breaks;
  }

  bool IsBlank(std::string_view text) const {
    const bool quoted_blanks = file_.layout.quotes_everything && columns_.size() > 1;
    return std::ranges::all_of(
        text, [&](char c) { return IsSpace(c) || c == file_.layout.dialect.delimiter || (c == '"' && quoted_blanks); });
  }

  bool KeepUnusual(std::string_view text, size_t fields, const CsvTokenizer::Notes& notes) {
    if (notes.unclosed_quote) {
      throw Error(block_.Place(line_), "a quote is never closed, so the file may be cut off",
                  "get a complete copy, or write a quote inside a quoted field as two");
    }
    if (IsBlank(text)) {
      Warn("blank row", "skipped a blank row");
    } else if (!all_utf8_ && !IsUtf8(text)) {
      SetAside(text, "the row is not valid UTF-8; --encoding names another encoding");
    } else if (notes.stray_quote) {
      SetAside(text, "text follows a closing quote; a quote inside a quoted field is written as two");
    } else if (fields > columns_.size()) {
      SetAside(text, fmt::format("the row has {} fields, but the header has {}", fields, columns_.size()));
    } else {
      FillShortRow(fields);
      return true;
    }
    return false;
  }

  void FillShortRow(size_t fields) {
    for (size_t i = fields; i < columns_.size(); ++i)
      columns_[i][block_.row_numbers.size()] = {.kind = CellKind::kNull};
    const bool lacks_only_unnamed = fields + 1 == columns_.size() && file_.layout.header.back().empty();
    if (fields < columns_.size() && !lacks_only_unnamed) {
      Warn("short row", fmt::format("a short row ({} of {} fields) was filled with NULLs", fields, columns_.size()));
    }
  }

  void SetAside(std::string_view text, std::string reason) {
    while (text.ends_with('\n') || text.ends_with('\r')) text.remove_suffix(1);
    BrokenRecord& record = block_.broken.emplace_back(BrokenRecord{.row_number = line_, .reason = std::move(reason)});
    if (file_.context.selection.excludes_anything()) {
      record.raw = kWithheldRaw;
    } else {
      AppendJsonString(text, record.raw);
    }
  }

  void Warn(const std::string& topic, std::string_view message) const {
    file_.context.warnings.Add(topic, fmt::format("{}: {}", block_.Place(line_), message));
  }

  const CsvFile& file_;
  std::shared_ptr<Arena> arena_;
  CsvTokenizer tokenizer_;
  const char* end_;
  int64_t line_;
  bool all_utf8_;
  std::vector<std::vector<Cell>> cells_;
  std::vector<Cell*> columns_;
  RecordBlock block_;
};

class CsvReader : public FilePieces {
 public:
  CsvReader(std::unique_ptr<TextWindow> window, ReadContext& context) : window_(std::move(window)) {
    CsvLayout layout = ReadCsvLayout(*window_, context);
    GridColumns columns(layout.header, context.settings.header_row != 0, context, window_->name());
    file_ = std::make_shared<CsvFile>(window_->name(), std::move(layout), std::move(columns), context);
    window_->SkipLoaded();
  }

  std::optional<Piece> Next() override {
    if (file_->columns.size() == 0) return std::nullopt;
    const size_t bytes = NextCut();
    // A file with only a header still gives one block, which names its columns.
    if (std::exchange(started_, true) && bytes == 0) return std::nullopt;
    return [file = file_, chunk = window_->Take(bytes)] { return CsvDecoder(*file, chunk).Decode(); };
  }

 protected:
  std::optional<FileCut> CutHere() const override { return window_->CutHere(); }

 private:
  size_t NextCut() {
    constexpr size_t kBytesPerColumn = 1024;
    constexpr size_t kMostCells = size_t{1} << 19U;
    const CsvDialect& dialect = file_->layout.dialect;
    size_t wanted = std::max(TextWindow::kChunkBytes, file_->columns.size() * kBytesPerColumn);
    window_->FillTo(wanted);
    // Short and blank rows take as much memory as full ones.
    const auto cells = [&] { return CountBytes(window_->text().substr(0, wanted), dialect.line_break); };
    while (cells() * file_->columns.size() > kMostCells) wanted /= 2;
    for (;; wanted *= 2) {
      if (wanted > window_->text().size() && !window_->Grow()) return window_->text().size();
      if (const size_t whole = WholeRecords(window_->text().substr(0, wanted), dialect)) return whole;
    }
  }

  std::unique_ptr<TextWindow> window_;
  std::shared_ptr<const CsvFile> file_;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<FilePieces> ReadCsv(std::unique_ptr<TextWindow> window, ReadContext& context) {
  return std::make_unique<CsvReader>(std::move(window), context);
}

}  // namespace lade

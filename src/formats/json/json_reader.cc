#include "formats/json/json_reader.h"

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "base/text.h"
#include "formats/header.h"
#include "formats/json/flattener.h"
#include "formats/json/splitter.h"

namespace lade {
namespace {

// Whether each line is a record of its own. Only then can a broken one be set aside and the rest be trusted.
bool IsLines(TextWindow& window, bool named_lines) {
  const auto first_line = [&] {
    const std::string_view text = Trim(window.text());
    return text.substr(0, text.find(window.line_break()));
  };
  if (Trim(window.text()).starts_with('[')) {
    const std::string_view line = Trim(first_line());
    const bool lists_records = Trim(line.substr(1)).starts_with('{');
    return named_lines && !lists_records && ValueLength(line) == line.size() &&
           Trim(window.text()).size() > line.size();
  }
  while (first_line().size() == Trim(window.text()).size() && window.text().size() < 16 * TextWindow::kChunkBytes) {
    if (!window.Grow()) break;
  }
  const std::string_view line = Trim(first_line());
  if (named_lines && !line.starts_with('{')) return true;
  if (named_lines) return line != "{" && ValueLength(line).value_or(line.size()) + 1 >= line.size();
  const size_t comma = line.ends_with(',') ? 1 : 0;
  return line.starts_with('{') && ValueLength(line) == line.size() - comma && Trim(window.text()).size() > line.size();
}

std::string RawOf(std::string_view text, const Selection& selection) {
  if (text.starts_with('{')) {
    if (std::optional<std::string> clean = CleanJson(text, selection, true)) return std::move(*clean);
  }
  if (selection.excludes_anything()) return std::string(kWithheldRaw);
  std::string raw;
  AppendJsonString(text, raw);
  return raw;
}

// A list's item that is no object becomes a record with the one key `value`.
std::string_view Wrapped(std::string_view text, RecordBlock& block) {
  const auto wrapped = std::make_shared<std::string>("{\"value\":");
  wrapped->append(text).append("}").append(TextChunk::kPadding, ' ');
  block.storage.push_back(wrapped);
  return std::string_view(*wrapped).substr(0, wrapped->size() - TextChunk::kPadding);
}

class JsonReader : public FilePieces {
 public:
  JsonReader(std::unique_ptr<TextWindow> window, bool named_lines, ReadContext& context)
      : context_(context), window_(std::move(window)), is_lines_(IsLines(*window_, named_lines)) {
    window_->SkipLoaded();
    splitter_ = std::make_unique<JsonSplitter>(*window_, is_lines_, context.settings.records);
  }

  std::optional<Piece> Next() override {
    // Every record takes a cell in every column, so records with many different keys go in smaller blocks.
    constexpr size_t kMostCells = size_t{1} << 19U;
    most_records_ = std::clamp(kMostCells / *columns_seen_, size_t{1}, 2 * most_records_);
    window_->FillTo(TextWindow::kChunkBytes + (TextWindow::kChunkBytes / 32));
    std::vector<RecordSpan> spans;
    while (splitter_->scanned() < TextWindow::kChunkBytes || spans.empty()) {
      const std::optional<RecordSpan> span = spans.size() < most_records_ ? splitter_->Next() : std::nullopt;
      if (!span) break;
      spans.push_back(*span);
    }
    if (spans.empty()) return std::nullopt;
    const TextChunk chunk = window_->Take(splitter_->scanned());
    splitter_->Rebase();

    RecordBlock block{.file = window_->name(),
                      .format = kJsonBlock,
                      .numbering = splitter_->counts_positions() ? "record" : "line",
                      .source_bytes = chunk.source_bytes,
                      .storage = {chunk.storage}};
    std::vector<JsonRecord> records;
    records.reserve(spans.size());
    for (const RecordSpan& s : spans) records.push_back({chunk.text.substr(s.begin, s.end - s.begin), s.row_number});
    return [&context = context_, block = std::move(block), records = std::move(records), columns = columns_seen_,
            are_lines = is_lines_ && context_.settings.records.empty()]() mutable {
      DecodeJsonRecords(records, are_lines, context.selection, block);
      ApplyNullMarkers(context.settings.null_markers, block);
      *columns = std::max(columns->load(), block.tables[0].columns.size());
      return std::move(block);
    };
  }

 protected:
  std::optional<FileCut> CutHere() const override {
    return is_lines_ && context_.settings.records.empty() ? window_->CutHere() : std::nullopt;
  }

 private:
  const ReadContext& context_;
  std::unique_ptr<TextWindow> window_;
  bool is_lines_;
  std::unique_ptr<JsonSplitter> splitter_;
  std::shared_ptr<std::atomic<size_t>> columns_seen_ = std::make_shared<std::atomic<size_t>>(1);
  size_t most_records_ = 128;
};

}  // namespace

void DecodeJsonRecords(const std::vector<JsonRecord>& records, bool are_lines, const Selection& selection,
                       RecordBlock& block) {
  JsonFlattener flattener(block, selection);
  std::vector<std::string_view> texts;
  texts.reserve(records.size());
  for (const JsonRecord& record : records) {
    const std::string_view text = record.text.starts_with('{') || are_lines ? record.text : Wrapped(record.text, block);
    const auto rejection = text.starts_with('{') ? flattener.Add(text, record.row_number)
                                                 : JsonFlattener::Rejection{"the line is not a JSON object"};
    if (!rejection) {
      texts.push_back(text);
    } else if (rejection->is_syntax && !are_lines) {
      throw Error(block.Place(record.row_number), rejection->reason, "repair the file or get a complete copy");
    } else {
      block.broken.push_back({record.row_number, RawOf(text, selection), rejection->reason});
    }
  }
  flattener.Finish();
  block.raw = [texts = std::move(texts), &selection](const RecordBlock&, size_t record) {
    return RawOf(texts[record], selection);
  };
}

std::unique_ptr<FilePieces> ReadJson(std::unique_ptr<TextWindow> window, bool named_lines, ReadContext& context) {
  return std::make_unique<JsonReader>(std::move(window), named_lines, context);
}

}  // namespace lade

#include "sources/service/spooled_extract.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "formats/json/json_reader.h"

namespace lade {
namespace {

RecordBlock BlockOf(const SpooledTable& table) {
  return {.source_table = table.table, .file = table.table, .format = kJsonBlock, .numbering = "record"};
}

RecordBlock ListColumns(const SpooledTable& table, const Selection& selection) {
  RecordBlock block = BlockOf(table);
  for (const std::string& name : table.columns) {
    const Use use = selection.Of({name}, Shape::kScalar);
    if (use != Use::kSkip)
      block.tables[0].columns.push_back({.path = {name}, .origin = {name}, .hidden = use == Use::kHidden});
  }
  return block;
}

RecordBlock DecodeChunk(const SpooledTable& table, size_t chunk, const Selection& selection) {
  const auto text = std::make_shared<std::string>(table.records->Read(chunk));
  RecordBlock block = BlockOf(table);
  block.source_bytes = std::ssize(*text);
  block.storage = {text};
  text->append(TextChunk::kPadding, ' ');
  std::vector<JsonRecord> records;
  int64_t number = table.records->LinesBefore(chunk);
  for (const std::string_view line : LinesOf(*text)) records.push_back({line, ++number});
  DecodeJsonRecords(records, false, selection, block);
  return block;
}

class SpoolReader : public PieceReader {
 public:
  SpoolReader(const std::vector<SpooledTable>& tables, const Selection& selection)
      : tables_(tables), selection_(selection) {}

  std::optional<Piece> Next() override {
    for (; table_ < tables_.size(); ++table_, chunk_ = 0, has_listed_ = false) {
      const SpooledTable& table = tables_[table_];
      if (!std::exchange(has_listed_, true) && !table.columns.empty()) {
        return [&table, &selection = selection_] { return ListColumns(table, selection); };
      }
      if (chunk_ < table.records->chunks()) {
        return [&table, chunk = chunk_++, &selection = selection_] { return DecodeChunk(table, chunk, selection); };
      }
    }
    return std::nullopt;
  }

 private:
  const std::vector<SpooledTable>& tables_;
  const Selection& selection_;
  size_t table_ = 0;
  size_t chunk_ = 0;
  bool has_listed_ = false;
};

class SpooledExtract : public Extract {
 public:
  SpooledExtract(std::vector<SpooledTable> tables, bool starts_over, StateChanges position)
      : tables_(std::move(tables)), starts_over_(starts_over), position_(std::move(position)) {}

  bool is_idle() const override { return !starts_over_ && total_bytes() == 0; }
  StateChanges position() const override { return position_; }

  int64_t total_bytes() const override {
    return std::accumulate(tables_.begin(), tables_.end(), int64_t{0},
                           [](int64_t sum, const SpooledTable& table) { return sum + table.records->bytes(); });
  }

  std::unique_ptr<PieceReader> Read(const Selection& selection) const override {
    return std::make_unique<SpoolReader>(tables_, selection);
  }

 private:
  std::vector<SpooledTable> tables_;
  bool starts_over_;
  StateChanges position_;
};

}  // namespace

std::unique_ptr<Extract> ExtractSpooled(std::vector<SpooledTable> tables, const ExtractRequest& request,
                                        StateChanges position) {
  return std::make_unique<SpooledExtract>(std::move(tables), request.starts_over, std::move(position));
}

}  // namespace lade

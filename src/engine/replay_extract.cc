#include "engine/replay_extract.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

#include "base/arrow_status.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/shaped_input.h"
#include "formats/json/json_reader.h"
#include "formats/text_window.h"
#include "io/input_file.h"
#include "shape/mapping/metadata.h"

namespace lade {
namespace {

using Json = nlohmann::json;

// Consecutive records from one file. The spool holds them as a JSON list of [id, has key, row number, raw].
struct Batch {
  std::string file;
  std::string format;
  std::string source_table;
  int64_t offset = 0;
  int64_t bytes = 0;
};

// Quarantine keeps a CSV field as a JSON string, but it may spell a value of any type.
void RestoreCsvFields(RecordBlock& block) {
  for (BlockColumn& column : block.tables[0].columns) {
    for (Cell& cell : column.cells) {
      if (cell.kind == CellKind::kString) cell.kind = CellKind::kText;
    }
  }
}

RecordBlock Decode(const Batch& batch, const InputFile& spool, const Selection& selection) {
  static const Selection as_they_are;
  const Json stored = Json::parse(std::string_view(*Unwrap(spool.data->ReadAt(batch.offset, batch.bytes))));
  const auto text = std::make_shared<std::string>();
  std::vector<size_t> starts = {0};
  for (const Json& record : stored)
    starts.push_back(text->append(Trim(record[3].get_ref<const std::string&>())).size());
  text->append(TextChunk::kPadding, ' ');
  std::vector<JsonRecord> records;
  records.reserve(stored.size());
  for (size_t i = 0; i < stored.size(); ++i) {
    records.push_back({std::string_view(*text).substr(starts[i], starts[i + 1] - starts[i]), static_cast<int64_t>(i)});
  }

  const bool was_queried = batch.format == kTransformBlock.name || batch.format == kDatabaseBlock.name;
  RecordBlock block{.source_table = batch.source_table,
                    .file = batch.file,
                    .format = was_queried ? kTransformBlock : kJsonBlock,
                    .source_bytes = batch.bytes,
                    .storage = {text}};
  DecodeJsonRecords(records, true, batch.format == kCsvBlock.name ? as_they_are : selection, block);
  if (batch.format == kCsvBlock.name) RestoreCsvFields(block);
  for (int64_t& number : block.row_numbers) {
    const Json& record = stored[static_cast<size_t>(number)];
    block.replayed.push_back({record[0], record[1]});
    number = record[2];
  }
  for (BrokenRecord& record : block.broken) record.row_number = stored[static_cast<size_t>(record.row_number)][2];
  return block;
}

class BatchReader : public PieceReader {
 public:
  BatchReader(const std::vector<Batch>& batches, InputFile spool, const Selection& selection)
      : batches_(batches), spool_(std::move(spool)), selection_(selection) {}

  std::optional<Piece> Next() override {
    if (next_ == batches_.size()) return std::nullopt;
    return [this, index = next_++] { return Decode(batches_[index], spool_, selection_); };
  }

 private:
  const std::vector<Batch>& batches_;
  InputFile spool_;
  const Selection& selection_;
  size_t next_ = 0;
};

class ReplayExtract : public Extract {
 public:
  void Add(const QuarantinedRecord& record) {
    const bool continues = !open_.empty() && open_.size() < TextWindow::kChunkBytes &&
                           batches_.back().file == record.file && batches_.back().format == record.format &&
                           batches_.back().source_table == record.source_table;
    if (!continues) {
      CloseBatch();
      batches_.push_back({record.file, record.format, record.source_table, bytes_});
    }
    open_ += (continues ? "," : "[") + Json::array({record.id, record.has_key, record.row_number, record.raw}).dump();
  }

  void CloseBatch() {
    if (open_.empty()) return;
    spool_.Append(open_ += ']');
    batches_.back().bytes = std::ssize(open_);
    bytes_ += std::ssize(open_);
    open_.clear();
  }

  bool is_idle() const override { return batches_.empty(); }
  int64_t total_bytes() const override { return bytes_; }
  StateChanges position() const override { return {}; }
  std::unique_ptr<PieceReader> Read(const Selection& selection) const override {
    return std::make_unique<BatchReader>(batches_, spool_.Open("the quarantine"), selection);
  }

 private:
  Spool spool_;
  std::vector<Batch> batches_;
  std::string open_;
  int64_t bytes_ = 0;
};

}  // namespace

TableJob ReplayJobFor(TableJob loaded) {
  loaded.is_replay = true;
  if (loaded.mode == Mode::kReplace) loaded.mode = Mode::kAppend;
  if (!loaded.mapping.transform.text.empty()) {
    loaded.replays_results = true;
    return AfterTransform(std::move(loaded));
  }
  const Selection::Rules rules = SelectionRulesFor(loaded, {});
  for (const std::string& name : rules.computed) {
    if (name.starts_with(kMetadataPrefix) || Selection(rules).Keeps(Split(name, '.'), Shape::kScalar)) continue;
    throw Error("table " + loaded.table.ToString(),
                fmt::format("its rules read the excluded column {}, which quarantined records do not keep", name),
                "load those records again from the source");
  }
  return loaded;
}

std::unique_ptr<Extract> ExtractQuarantined(Load& load, const TableName& table, const TableJob& job,
                                            Warnings& warnings) {
  auto extract = std::make_unique<ReplayExtract>();
  load.ReadQuarantine(table, [&](const QuarantinedRecord& record) {
    if (record.is_superseded) return;
    if (job.replays_results == (record.format == kTransformBlock.name)) {
      extract->Add(record);
    } else {
      warnings.Add(
          "some records stay, because a transform stands between them and the table; load them again from the source");
    }
  });
  extract->CloseBatch();
  return extract;
}

}  // namespace lade

#include "formats/parquet/parquet_reader.h"

#include <arrow/array.h>
#include <arrow/array/builder_time.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include "base/arrow_status.h"
#include "base/interrupt.h"
#include "base/ordered_map.h"
#include "base/text.h"
#include "formats/arrow_block.h"
#include "formats/parquet/int96.h"
#include "model/calendar.h"

namespace lade {
namespace {

int64_t RowsPerBatch(const parquet::FileMetaData& metadata) {
  constexpr int64_t kBatchBytes = int64_t{1} << 20U;
  int64_t widest = 8 * std::max<int64_t>(metadata.num_columns(), 1);
  for (int i = 0; i < metadata.num_row_groups(); ++i) {
    const auto group = metadata.RowGroup(i);
    widest = std::max(widest, group->total_byte_size() / std::max<int64_t>(group->num_rows(), 1));
  }
  return std::clamp<int64_t>(kBatchBytes / widest, 16, 8192);
}

// Arrow gives Parquet's INTERVAL as its twelve bytes: months, days and milliseconds.
std::shared_ptr<arrow::Array> AsIntervals(const arrow::Array& array) {
  arrow::MonthDayNanoIntervalBuilder builder;
  for (const std::optional<std::string_view> bytes : static_cast<const arrow::FixedSizeBinaryArray&>(array)) {
    std::array<uint32_t, 3> parts{};
    if (bytes) std::memcpy(parts.data(), bytes->data(), sizeof parts);
    Check(bytes ? builder.Append(
                      {static_cast<int32_t>(parts[0]), static_cast<int32_t>(parts[1]), parts[2] * int64_t{1'000'000}})
                : builder.AppendNull());
  }
  return Unwrap(builder.Finish());
}

class ParquetReader : public FilePieces {
 public:
  ParquetReader(InputFile file, const ReadContext& context) : file_(std::move(file)), selection_(context.selection) {
    Guarded([this] { Open(); });
  }

  std::optional<Piece> Next() override {
    std::shared_ptr<arrow::RecordBatch> batch;
    Guarded([&] { batch = NextBatch(); });
    if (!batch) return std::nullopt;
    const int64_t first = rows_read_ + 1;
    rows_read_ += batch->num_rows();
    const double share = static_cast<double>(batch->num_rows()) / static_cast<double>(std::max<int64_t>(rows_, 1));
    RecordBlock block{.file = file_.name,
                      .format = kParquetBlock,
                      .source_bytes = static_cast<int64_t>(share * static_cast<double>(file_.size))};
    return [block = std::move(block), batch, first, &selection = selection_]() mutable {
      FlattenArrow(batch, first, selection, block);
      return std::move(block);
    };
  }

  std::vector<FileRange> Ranges(int64_t bytes) override {
    const auto metadata = reader_->parquet_reader()->metadata();
    std::vector<FileRange> ranges;
    int64_t taken = bytes;
    for (int64_t group = 0, line = 1; group < metadata->num_row_groups(); ++group) {
      if (taken >= bytes) {
        ranges.push_back({{group, line}});
        taken = 0;
      }
      const auto rows = metadata->RowGroup(static_cast<int>(group))->num_rows();
      ranges.back().until = group + 1;
      taken += static_cast<int64_t>(static_cast<__int128>(file_.size) * rows / std::max<int64_t>(rows_, 1));
      line += rows;
    }
    return ranges;
  }

 private:
  template <typename Work>
  void Guarded(const Work& work) const try {
    work();
  } catch (const Error& error) {
    throw error.fix().empty() ? Damaged(error.cause()) : error.At(file_.name);
  } catch (const parquet::ParquetException& error) {
    throw Damaged(error.what());
  }

  Error Damaged(std::string_view cause) const {
    return {file_.name, "the file is cut off, corrupt or not Parquet: " + std::string(Trim(cause)),
            "get a complete copy"};
  }

  void Open() {
    parquet::ReaderProperties properties;
    properties.set_page_checksum_verification(true);
    // Otherwise a whole column chunk is read at once, and memory grows with the row group.
    properties.enable_buffered_stream();
    properties.set_buffer_size(int64_t{64} << 10U);
    auto file = parquet::ParquetFileReader::Open(file_.data, properties);
    const auto metadata = file->metadata();
    rows_ = last_row_ = metadata->num_rows();

    parquet::ArrowReaderProperties options;
    options.set_pre_buffer(false);
    // Batches are decoded one after another, so further cores can help only by taking columns.
    options.set_use_threads(UsableCores() > 2);
    options.set_arrow_extensions_enabled(true);
    options.set_batch_size(RowsPerBatch(*metadata));
    int96_ = Int96Reading(*file);
    options.set_coerce_int96_timestamp_unit(int96_.unit());
    reader_ = Unwrap(parquet::arrow::FileReader::Make(arrow::default_memory_pool(), std::move(file), options));

    const FileRange range = file_.range.value_or(FileRange());
    std::vector<int> groups;
    for (auto i = static_cast<int>(range.from.position); i < metadata->num_row_groups() && i < range.until; ++i) {
      groups.push_back(i);
    }
    if (file_.range) {
      rows_read_ = last_row_ = range.from.line - 1;
      for (const int group : groups) last_row_ += metadata->RowGroup(group)->num_rows();
    }
    batches_ = Unwrap(reader_->GetRecordBatchReader(groups, WantedColumns(*metadata->schema())));
  }

  std::vector<int> WantedColumns(const parquet::SchemaDescriptor& schema) {
    std::vector<int> wanted;
    for (int i = 0; i < schema.num_columns(); ++i) {
      const parquet::schema::Node& top = *schema.GetColumnRoot(i);
      const bool is_scalar = top.is_primitive() && !top.is_repeated();
      if (is_scalar && selection_.Of({top.name()}, Shape::kScalar) == Use::kSkip) continue;
      if (is_scalar && top.logical_type()->is_interval()) intervals_.push_back(top.name());
      wanted.push_back(i);
    }
    return wanted;
  }

  std::shared_ptr<arrow::RecordBatch> NextBatch() {
    std::shared_ptr<arrow::RecordBatch> batch = Unwrap(batches_->Next());
    if (!batch && rows_read_ != last_row_) throw Error({}, "it has fewer rows than its footer says");
    // A file without rows still gives one block, which names its columns.
    if (!std::exchange(started_, true) && !batch) batch = Unwrap(arrow::RecordBatch::MakeEmpty(batches_->schema()));
    if (batch) int96_.Correct(*batch);
    for (size_t i = 0; batch && i < intervals_.size(); ++i) {
      const int column = batch->schema()->GetFieldIndex(intervals_[i]);
      if (column < 0) continue;
      const auto intervals = AsIntervals(*batch->column(column));
      batch = Unwrap(batch->SetColumn(column, arrow::field(intervals_[i], intervals->type()), intervals));
    }
    return batch;
  }

  InputFile file_;
  const Selection& selection_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  Int96Reading int96_;
  std::vector<std::string> intervals_;
  int64_t rows_ = 0;
  int64_t last_row_ = 0;  // Of the range.
  int64_t rows_read_ = 0;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<FilePieces> ReadParquet(const InputFile& file, ReadContext& context) {
  return std::make_unique<ParquetReader>(file, context);
}

}  // namespace lade

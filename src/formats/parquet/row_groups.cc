#include "formats/parquet/row_groups.h"

#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include <algorithm>
#include <utility>

#include "base/arrow_size.h"
#include "base/ordered_map.h"
#include "formats/parquet/wide_file.h"

namespace lade {
namespace {

// Encoding as batches come overlaps with reading, but keeps a dictionary for every column at once. Past this many they
// no longer fit the cache, so a group's rows are held, and encoded a few columns at a time.
constexpr int kMostOpenColumns = 128;

// Each column of each group has a dictionary of its own, and about 1 KiB in the footer, which is in memory until the
// file ends. So from this many columns on, groups are larger, and their rows wait on disk.
constexpr int kManyColumns = 512;

int64_t GroupBytesFor(int columns) {
  constexpr int64_t kUsual = int64_t{64} << 20U;
  constexpr int64_t kPerColumn = int64_t{256} << 10U;
  constexpr int64_t kLargest = int64_t{1} << 30U;
  return columns < kManyColumns ? kUsual : std::min(kPerColumn * columns, kLargest);
}

// With fewer, a group outgrows this only if it comes in very small batches.
int64_t MemoryFor(int columns) { return int64_t{columns < kManyColumns ? 80 : 16} << 20U; }

class NarrowFile : public GroupedFile {
 public:
  NarrowFile(std::shared_ptr<ParquetSink> sink, const arrow::Schema& schema,
             std::shared_ptr<parquet::WriterProperties> properties, bool stores_arrow_schema)
      : sink_(std::move(sink)) {
    parquet::ArrowWriterProperties::Builder conversion;
    if (stores_arrow_schema) conversion.store_schema();
    // One thread encodes about as fast as two read, so further cores would otherwise wait for it.
    conversion.set_use_threads(UsableCores() > 2);
    auto opened = parquet::arrow::FileWriter::Open(schema, arrow::default_memory_pool(), sink_, std::move(properties),
                                                   conversion.build());
    sink_->Expect(opened.status());
    writer_ = std::move(opened).MoveValueUnsafe();
  }

  void Add(const arrow::RecordBatch& rows, int64_t /*bytes*/) override {
    sink_->Expect(writer_->WriteRecordBatch(rows));
  }
  void EndGroup() override { sink_->Expect(writer_->NewBufferedRowGroup()); }

  std::shared_ptr<parquet::FileMetaData> Close() override {
    sink_->Expect(writer_->Close());
    return writer_->metadata();
  }

 private:
  std::shared_ptr<ParquetSink> sink_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace

RowGroupWriter::RowGroupWriter(ByteSink sink, const arrow::Schema& schema,
                               std::shared_ptr<parquet::WriterProperties> properties, int64_t most_held_bytes,
                               bool stores_arrow_schema)
    : sink_(std::make_shared<ParquetSink>(std::move(sink))),
      file_(schema.num_fields() <= kMostOpenColumns
                ? std::make_unique<NarrowFile>(sink_, schema, std::move(properties), stores_arrow_schema)
                : OpenWideFile(sink_, schema, std::move(properties), stores_arrow_schema,
                               MemoryFor(schema.num_fields()))),
      group_bytes_(std::min(most_held_bytes, GroupBytesFor(schema.num_fields()))) {}

// Otherwise Arrow's destructor would finish the file.
RowGroupWriter::~RowGroupWriter() { static_cast<void>(sink_->Close()); }

void RowGroupWriter::Append(const arrow::RecordBatch& rows) {
  if (is_group_full()) {
    file_->EndGroup();
    held_bytes_ = 0;
    ++written_groups_;
  }
  const int64_t bytes = BytesOfRows(rows);
  held_bytes_ += bytes;
  file_->Add(rows, bytes);
}

}  // namespace lade

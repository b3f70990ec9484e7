#include "formats/parquet/row_groups.h"

#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>

#include "base/ordered_map.h"

namespace lade {
namespace {

// Encoding as batches come overlaps with reading, but keeps a dictionary for every column at once. Past this many they
// no longer fit the cache, so a group's rows are held, and written column by column.
constexpr int kMostOpenColumns = 128;

}  // namespace

RowGroupWriter::RowGroupWriter(ByteSink sink, const arrow::Schema& schema,
                               std::shared_ptr<parquet::WriterProperties> properties, bool stores_arrow_schema)
    : sink_(std::make_shared<ParquetSink>(std::move(sink))) {
  parquet::ArrowWriterProperties::Builder conversion;
  if (stores_arrow_schema) conversion.store_schema();
  // One thread encodes about as fast as two read, so further cores would otherwise wait for it.
  conversion.set_use_threads(UsableCores() > 2);
  auto opened = parquet::arrow::FileWriter::Open(schema, arrow::default_memory_pool(), sink_, std::move(properties),
                                                 conversion.build());
  sink_->Expect(opened.status());
  writer_ = std::move(opened).MoveValueUnsafe();
  if (schema.num_fields() > kMostOpenColumns) held_.resize(schema.fields().size());
}

// Otherwise Arrow's destructor would finish the file.
RowGroupWriter::~RowGroupWriter() { static_cast<void>(sink_->Close()); }

void RowGroupWriter::Append(const arrow::RecordBatch& rows) {
  if (held_.empty()) return sink_->Expect(writer_->WriteRecordBatch(rows));
  const arrow::ArrayVector& columns = rows.columns();
  for (size_t i = 0; i < held_.size(); ++i) held_[i].push_back(columns[i]);
}

void RowGroupWriter::StartGroup() { held_.empty() ? sink_->Expect(writer_->NewBufferedRowGroup()) : WriteHeld(); }

void RowGroupWriter::WriteHeld() {
  if (held_.empty() || held_[0].empty()) return;
  sink_->Expect(writer_->NewRowGroup());
  for (arrow::ArrayVector& column : held_) {
    sink_->Expect(writer_->WriteColumnChunk(*Unwrap(arrow::Concatenate(std::exchange(column, {})))));
  }
}

std::shared_ptr<parquet::FileMetaData> RowGroupWriter::Close() {
  WriteHeld();
  sink_->Expect(writer_->Close());
  return writer_->metadata();
}

}  // namespace lade

#pragma once

#include <arrow/type_fwd.h>
#include <parquet/arrow/writer.h>

#include <cstdint>
#include <memory>

#include "formats/parquet/held_columns.h"
#include "formats/parquet/parquet_sink.h"

namespace lade {

// Writes batches as the row groups of one Parquet file. Dropped before Close, it leaves the file unfinished.
class RowGroupWriter {
 public:
  // It holds back no more than about `most_held_bytes` of rows from the sink.
  RowGroupWriter(ByteSink sink, const arrow::Schema& schema, std::shared_ptr<parquet::WriterProperties> properties,
                 int64_t most_held_bytes, bool stores_arrow_schema = false);
  ~RowGroupWriter();
  RowGroupWriter(const RowGroupWriter&) = delete;
  RowGroupWriter& operator=(const RowGroupWriter&) = delete;

  void Append(const arrow::RecordBatch& rows);
  std::shared_ptr<parquet::FileMetaData> Close();

  // The next batch starts another group.
  bool is_group_full() const { return held_bytes_ >= group_bytes_ || (held_ && held_->is_full()); }
  int64_t held_bytes() const { return held_bytes_; }
  int64_t written_groups() const { return written_groups_; }

 private:
  void EndGroup();
  void WriteHeld();

  std::shared_ptr<ParquetSink> sink_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  int64_t group_bytes_;
  int64_t held_bytes_ = 0;
  int64_t written_groups_ = 0;
  std::unique_ptr<HeldColumns> held_;  // Of a wide table, once the group has a row.
};

}  // namespace lade

#pragma once

#include <arrow/type_fwd.h>
#include <parquet/type_fwd.h>

#include <cstdint>
#include <memory>

#include "formats/parquet/grouped_file.h"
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
  std::shared_ptr<parquet::FileMetaData> Close() { return file_->Close(); }

  // The next batch starts another group.
  bool is_group_full() const { return held_bytes_ >= group_bytes_ || file_->is_group_full(); }
  int64_t held_bytes() const { return held_bytes_; }
  int64_t written_groups() const { return written_groups_; }

 private:
  std::shared_ptr<ParquetSink> sink_;
  std::unique_ptr<GroupedFile> file_;
  int64_t group_bytes_;
  int64_t held_bytes_ = 0;
  int64_t written_groups_ = 0;
};

}  // namespace lade

#pragma once

#include <arrow/type_fwd.h>
#include <parquet/arrow/writer.h>

#include <memory>
#include <vector>

#include "formats/parquet/parquet_sink.h"

namespace lade {

// Writes batches as the row groups of one Parquet file. Dropped before Close, it leaves the file unfinished.
class RowGroupWriter {
 public:
  RowGroupWriter(ByteSink sink, const arrow::Schema& schema, std::shared_ptr<parquet::WriterProperties> properties,
                 bool stores_arrow_schema = false);
  ~RowGroupWriter();
  RowGroupWriter(const RowGroupWriter&) = delete;
  RowGroupWriter& operator=(const RowGroupWriter&) = delete;

  void Append(const arrow::RecordBatch& rows);
  // Between two batches.
  void StartGroup();
  std::shared_ptr<parquet::FileMetaData> Close();

 private:
  void WriteHeld();

  std::shared_ptr<ParquetSink> sink_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  std::vector<arrow::ArrayVector> held_;  // By column; empty unless the table is wide.
};

}  // namespace lade

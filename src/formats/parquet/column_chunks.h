#pragma once

#include <arrow/type_fwd.h>
#include <parquet/column_writer.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace lade {

// One leaf column of one row group. It is encoded into memory on any thread, and learns its place in the file later.
struct ColumnChunk {
  // Where the footer keeps what there is to say of it. The indexes may be null.
  parquet::ColumnChunkMetaDataBuilder* metadata = nullptr;
  parquet::ColumnIndexBuilder* column_index = nullptr;
  parquet::OffsetIndexBuilder* offset_index = nullptr;

  std::unique_ptr<parquet::PageWriter> pages;
  bool has_dictionary = false;
  bool outgrew_dictionary = false;
  int64_t uncompressed_bytes = 0;
};

// Fills one chunk for each leaf of `columns`, and leaves `file` alone.
void EncodeChunks(const arrow::RecordBatch& columns, std::span<ColumnChunk> chunks,
                  const std::shared_ptr<parquet::WriterProperties>& properties,
                  const std::shared_ptr<arrow::io::OutputStream>& file);

// Appends an encoded chunk to its file, and frees its pages.
void WriteChunk(ColumnChunk& chunk);

}  // namespace lade

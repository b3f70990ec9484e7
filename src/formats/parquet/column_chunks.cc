#include "formats/parquet/column_chunks.h"

#include <arrow/record_batch.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>

#include <stdexcept>
#include <utility>

#include "base/arrow_status.h"

// Only Arrow's file writer turns nested arrays into leaves. It is given a stand-in for the file, which hands each leaf
// to a column writer of Arrow's own, and keeps the pages.
namespace lade {
namespace {

using Properties = std::shared_ptr<parquet::WriterProperties>;

[[noreturn]] void ThrowUnasked() { throw std::logic_error("column chunks are written in order, and not measured"); }

// Passes everything on but Close, which would write to the file.
class KeptPages : public parquet::PageWriter {
 public:
  explicit KeptPages(ColumnChunk& chunk) : chunk_(chunk) {}

  void Close(bool has_dictionary, bool fallback) override {
    chunk_.has_dictionary = has_dictionary;
    chunk_.outgrew_dictionary = fallback;
  }

  int64_t WriteDataPage(const parquet::DataPage& page) override { return chunk_.pages->WriteDataPage(page); }
  int64_t WriteDictionaryPage(const parquet::DictionaryPage& page) override {
    return chunk_.pages->WriteDictionaryPage(page);
  }
  int64_t total_compressed_bytes_written() const override { return chunk_.pages->total_compressed_bytes_written(); }
  bool has_compressor() override { return chunk_.pages->has_compressor(); }
  void Compress(const arrow::Buffer& from, arrow::ResizableBuffer* to) override { chunk_.pages->Compress(from, to); }

 private:
  ColumnChunk& chunk_;
};

class StandInGroup : public parquet::RowGroupWriter::Contents {
 public:
  StandInGroup(std::span<ColumnChunk> chunks, Properties properties, std::shared_ptr<arrow::io::OutputStream> file)
      : chunks_(chunks), properties_(std::move(properties)), file_(std::move(file)) {}

  parquet::ColumnWriter* NextColumn() override {
    Close();
    ColumnChunk& chunk = chunks_[begun_++];
    const std::shared_ptr<parquet::schema::ColumnPath> path = chunk.metadata->descr()->path();
    const std::shared_ptr<parquet::CodecOptions> codec = properties_->codec_options(path);
    chunk.pages = parquet::PageWriter::Open(file_, properties_->compression(path), chunk.metadata, -1, -1,
                                            properties_->memory_pool(), /*buffered_row_group=*/true, nullptr, nullptr,
                                            properties_->page_checksum_enabled(), chunk.column_index,
                                            chunk.offset_index, codec ? *codec : parquet::CodecOptions());
    open_ = parquet::ColumnWriter::Make(chunk.metadata, std::make_unique<KeptPages>(chunk), properties_.get());
    return open_.get();
  }

  void Close() override {
    if (open_) chunks_[begun_ - 1].uncompressed_bytes = std::exchange(open_, nullptr)->Close();
  }

  int num_columns() const override { return static_cast<int>(chunks_.size()); }
  int current_column() const override { return static_cast<int>(begun_) - 1; }
  bool buffered() const override { return false; }

  parquet::ColumnWriter* column(int /*number*/) override { ThrowUnasked(); }
  int64_t num_rows() const override { ThrowUnasked(); }
  int64_t total_bytes_written() const override { ThrowUnasked(); }
  int64_t total_compressed_bytes() const override { ThrowUnasked(); }
  int64_t total_compressed_bytes_written() const override { ThrowUnasked(); }
  parquet::RowGroupWriter::BufferedStats EstimatedBufferedStats() const override { ThrowUnasked(); }

 private:
  std::span<ColumnChunk> chunks_;
  Properties properties_;
  std::shared_ptr<arrow::io::OutputStream> file_;
  size_t begun_ = 0;
  std::shared_ptr<parquet::ColumnWriter> open_;
};

class StandInFile : public parquet::ParquetFileWriter::Contents {
 public:
  StandInFile(const parquet::SchemaDescriptor& schema, Properties properties, std::unique_ptr<StandInGroup> group)
      : Contents(std::static_pointer_cast<parquet::schema::GroupNode>(schema.schema_root()), nullptr),
        properties_(std::move(properties)),
        group_(std::move(group)) {}

  parquet::RowGroupWriter* AppendRowGroup() override { return &group_; }
  void Close() override {}

  int num_columns() const override { return schema_.num_columns(); }
  const Properties& properties() const override { return properties_; }

  parquet::RowGroupWriter* AppendBufferedRowGroup() override { ThrowUnasked(); }
  int64_t num_rows() const override { ThrowUnasked(); }
  int num_row_groups() const override { ThrowUnasked(); }
  void AddKeyValueMetadata(const std::shared_ptr<const arrow::KeyValueMetadata>& /*more*/) override { ThrowUnasked(); }

 private:
  Properties properties_;
  parquet::RowGroupWriter group_;
};

}  // namespace

void EncodeChunks(const arrow::RecordBatch& columns, std::span<ColumnChunk> chunks, const Properties& properties,
                  const std::shared_ptr<arrow::io::OutputStream>& file) {
  std::shared_ptr<parquet::SchemaDescriptor> schema;
  Check(parquet::arrow::ToParquetSchema(columns.schema().get(), *properties, &schema));
  auto stand_in = std::make_unique<parquet::ParquetFileWriter>();
  stand_in->Open(
      std::make_unique<StandInFile>(*schema, properties, std::make_unique<StandInGroup>(chunks, properties, file)));

  std::unique_ptr<parquet::arrow::FileWriter> writer;
  Check(parquet::arrow::FileWriter::Make(properties->memory_pool(), std::move(stand_in), columns.schema(),
                                         parquet::default_arrow_writer_properties(), &writer));
  Check(writer->NewRowGroup());
  for (const std::shared_ptr<arrow::Array>& column : columns.columns()) Check(writer->WriteColumnChunk(*column));
  Check(writer->Close());
}

void WriteChunk(ColumnChunk& chunk) {
  std::exchange(chunk.pages, nullptr)->Close(chunk.has_dictionary, chunk.outgrew_dictionary);
}

}  // namespace lade

#include "formats/parquet/wide_file.h"

#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>

#include <optional>
#include <utility>

#include "base/interrupt.h"
#include "base/ordered_map.h"
#include "formats/parquet/column_chunks.h"
#include "formats/parquet/held_columns.h"

namespace lade {
namespace {

using Properties = std::shared_ptr<parquet::WriterProperties>;

// Has the Parquet schema, and the keys and values that Arrow would put beside it.
std::shared_ptr<parquet::FileMetaData> FooterWithoutRows(const arrow::Schema& schema, const Properties& properties,
                                                         bool stores_arrow_schema) {
  parquet::ArrowWriterProperties::Builder conversion;
  if (stores_arrow_schema) conversion.store_schema();
  const auto writer = Unwrap(parquet::arrow::FileWriter::Open(schema, properties->memory_pool(),
                                                              std::make_shared<arrow::io::MockOutputStream>(),
                                                              properties, conversion.build()));
  Check(writer->Close());
  return writer->metadata();
}

// For each top-level column, and then for the end.
std::vector<size_t> FirstLeaves(const parquet::SchemaDescriptor& schema) {
  std::vector<size_t> first;
  for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
    if (leaf == 0 || schema.GetColumnRoot(leaf) != schema.GetColumnRoot(leaf - 1)) first.push_back(leaf);
  }
  first.push_back(schema.num_columns());
  return first;
}

class WideFile : public GroupedFile {
 public:
  WideFile(std::shared_ptr<ParquetSink> sink, const arrow::Schema& schema, Properties properties,
           bool stores_arrow_schema, int64_t memory_bytes)
      : sink_(std::move(sink)),
        fields_(schema.fields()),
        properties_(std::move(properties)),
        memory_bytes_(memory_bytes),
        blank_(FooterWithoutRows(schema, properties_, stores_arrow_schema)),
        first_leaves_(FirstLeaves(*blank_->schema())),
        footer_(parquet::FileMetaDataBuilder::Make(blank_->schema(), properties_)),
        indexes_(parquet::PageIndexBuilder::Make(blank_->schema())) {
    sink_->Expect(sink_->Write(parquet::kParquetMagic, sizeof parquet::kParquetMagic));
  }

  void Add(const arrow::RecordBatch& rows, int64_t bytes) override {
    if (!held_) held_.emplace(fields_, memory_bytes_);
    held_->Add(rows, bytes);
  }

  bool is_group_full() const override { return held_ && held_->is_full(); }

  void EndGroup() override {
    if (!held_) return;
    // The threads that bring the rows back could not reuse what malloc keeps for those that read them.
    if (held_->has_spilled()) arrow::system_memory_pool()->ReleaseUnused();
    sink_->Attempt([&] { WriteGroup(*held_); });
    held_.reset();
  }

  std::shared_ptr<parquet::FileMetaData> Close() override {
    EndGroup();
    return sink_->Attempt([&] { return WriteFooter(); });
  }

 private:
  std::vector<ColumnChunk> NewChunks(parquet::RowGroupMetaDataBuilder& group) {
    indexes_->AppendRowGroup();
    std::vector<ColumnChunk> chunks;
    for (int leaf = 0; leaf < group.num_columns(); ++leaf) {
      ColumnChunk& chunk = chunks.emplace_back(ColumnChunk{group.NextColumnChunk()});
      const std::shared_ptr<parquet::schema::ColumnPath> path = chunk.metadata->descr()->path();
      if (!properties_->page_index_enabled(path)) continue;
      chunk.offset_index = indexes_->GetOffsetIndexBuilder(leaf);
      chunk.column_index = indexes_->GetColumnIndexBuilder(leaf);
    }
    return chunks;
  }

  void WriteGroup(HeldColumns& held) {
    parquet::RowGroupMetaDataBuilder& group = *footer_->AppendRowGroup();
    std::vector<ColumnChunk> chunks = NewChunks(group);
    const auto encode = [&](size_t band, size_t) {
      const auto [first, columns] = held.Take(band);
      const size_t begin = first_leaves_[first];
      const auto leaves = std::span(chunks).subspan(begin, first_leaves_[first + columns->num_columns()] - begin);
      EncodeChunks(*columns, leaves, properties_, sink_);
      return leaves;
    };
    OrderedMap<size_t, std::span<ColumnChunk>> encoded(CountTo(held.bands()), encode, UsableCores());
    int64_t bytes = 0;
    while (const std::optional<std::span<ColumnChunk>> leaves = encoded.Next()) {
      ThrowIfInterrupted();
      for (ColumnChunk& chunk : *leaves) {
        WriteChunk(chunk);
        bytes += chunk.uncompressed_bytes;
      }
    }
    group.set_num_rows(held.rows());
    group.Finish(bytes);
  }

  std::shared_ptr<parquet::FileMetaData> WriteFooter() {
    indexes_->Finish();
    const parquet::PageIndexBuilder::WriteResult places = std::exchange(indexes_, nullptr)->WriteTo(sink_.get());
    footer_->SetIndexLocations(parquet::IndexKind::kColumnIndex, places.column_index_locations);
    footer_->SetIndexLocations(parquet::IndexKind::kOffsetIndex, places.offset_index_locations);
    std::shared_ptr<parquet::FileMetaData> whole = footer_->Finish(blank_->key_value_metadata());
    parquet::WriteFileMetaData(*whole, sink_.get());
    return whole;
  }

  std::shared_ptr<ParquetSink> sink_;
  arrow::FieldVector fields_;
  Properties properties_;
  int64_t memory_bytes_;
  std::shared_ptr<parquet::FileMetaData> blank_;
  std::vector<size_t> first_leaves_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  std::unique_ptr<parquet::PageIndexBuilder> indexes_;
  std::optional<HeldColumns> held_;  // Once the group has a batch.
};

}  // namespace

std::unique_ptr<GroupedFile> OpenWideFile(std::shared_ptr<ParquetSink> sink, const arrow::Schema& schema,
                                          Properties properties, bool stores_arrow_schema, int64_t memory_bytes) {
  return std::make_unique<WideFile>(std::move(sink), schema, std::move(properties), stores_arrow_schema, memory_bytes);
}

}  // namespace lade

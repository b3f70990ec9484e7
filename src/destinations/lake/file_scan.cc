#include "destinations/lake/file_scan.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <numeric>

#include "base/arrow_status.h"
#include "destinations/lake/layout.h"
#include "destinations/lake/shapes.h"

namespace lade::lake {
namespace {

int64_t RowsToReadAtOnce(const parquet::FileMetaData& metadata) {
  constexpr int64_t kBatchBytes = int64_t{2} << 20U;
  int64_t widest = 8 * std::max<int64_t>(metadata.num_columns(), 1);
  for (int i = 0; i < metadata.num_row_groups(); ++i) {
    widest = std::max(widest, metadata.RowGroup(i)->total_byte_size() / (metadata.RowGroup(i)->num_rows() + 1));
  }
  return std::clamp<int64_t>(kBatchBytes / widest, 16, 16'384);
}

template <typename Work>
auto Reading(const std::string& address, const Work& work) try {
  return work();
} catch (const Error& error) {
  throw error.place().empty() ? Error(address, "it cannot be read: " + error.cause(), "restore it from a backup")
                              : error;
} catch (const parquet::ParquetException& problem) {
  throw Error(address, std::string("it cannot be read: ") + problem.what(), "restore it from a backup");
}

Batch WithoutDeleted(const Batch& rows, int64_t first, const std::vector<int64_t>& deleted) {
  auto next = std::ranges::lower_bound(deleted, first);
  if (next == deleted.end() || *next >= first + rows->num_rows()) return rows;
  std::vector<int64_t> kept;
  for (int64_t row = 0; row < rows->num_rows(); ++row) {
    while (next != deleted.end() && *next < first + row) ++next;
    if (next == deleted.end() || *next != first + row) kept.push_back(row);
  }
  return TakeRows(rows, kept);
}

ArrayPtr ColumnOf(const arrow::RecordBatch& stored, const DataFile& file, const Field& field, Match match) {
  if (const auto value = file.partition.find(field.id); value != file.partition.end()) {
    return Repeated(value->second, field.type, stored.num_rows());
  }
  const std::optional<size_t> place = FindField(stored.schema()->fields(), field, match);
  return place ? Conform(ColumnAt(stored, *place), field, match)
               : Unwrap(arrow::MakeArrayOfNull(LayoutOf(field), stored.num_rows()));
}

}  // namespace

BatchStream ScanParquet(ObjectStore& store, const DataFile& file,
                        const std::function<std::vector<size_t>(const arrow::FieldVector&)>& choose) {
  const std::string address = store.Address(file.key);
  return Reading(address, [&]() -> BatchStream {
    parquet::ReaderProperties properties;
    properties.set_page_checksum_verification(true);
    properties.enable_buffered_stream();
    properties.set_buffer_size(int64_t{64} << 10U);
    auto opened = parquet::ParquetFileReader::Open(store.Open({file.key, file.bytes}), properties);
    const auto metadata = opened->metadata();
    parquet::ArrowReaderProperties options(false);
    options.set_pre_buffer(false);
    options.set_batch_size(RowsToReadAtOnce(*metadata));
    options.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    const std::shared_ptr<parquet::arrow::FileReader> reader =
        Unwrap(parquet::arrow::FileReader::Make(arrow::default_memory_pool(), std::move(opened), options));

    std::shared_ptr<arrow::Schema> schema;
    Check(reader->GetSchema(&schema));
    const std::vector<size_t> chosen = choose(schema->fields());
    std::set<const parquet::schema::Node*> tops;
    for (const size_t top : chosen) tops.insert(metadata->schema()->group_node()->field(static_cast<int>(top)).get());
    std::vector<int> leaves;
    for (int leaf = 0; leaf < metadata->num_columns(); ++leaf) {
      if (tops.contains(metadata->schema()->GetColumnRoot(leaf))) leaves.push_back(leaf);
    }
    std::vector<int> groups(static_cast<size_t>(metadata->num_row_groups()));
    std::iota(groups.begin(), groups.end(), 0);
    const std::shared_ptr<arrow::RecordBatchReader> batches = Unwrap(reader->GetRecordBatchReader(groups, leaves));
    return [address, reader, batches] { return Reading(address, [&] { return Unwrap(batches->Next()); }); };
  });
}

BatchStream ScanFile(LakeTable& table, const DataFile& file, std::vector<Field> fields) {
  const Match match = table.format().traits().finds_columns_by_id ? Match::kId : Match::kNameInFiles;
  for (const Field& field : fields) {
    if (!field.refusal.empty()) throw Error(fmt::format("{}, column {}", table.place(), field.name), field.refusal);
  }
  BatchStream stored = ScanParquet(table.table().store(), file, [&](const arrow::FieldVector& present) {
    std::vector<size_t> chosen;
    for (const Field& field : fields) {
      const std::optional<size_t> place = FindField(present, field, match);
      if (place && !file.partition.contains(field.id)) chosen.push_back(*place);
    }
    return chosen;
  });
  return [stored = std::move(stored), file, layout = LayoutOf(fields), fields, match, deleted = table.DeletedRows(file),
          address = table.table().store().Address(file.key), first = int64_t{0}]() mutable -> Batch {
    const Batch rows = stored();
    if (!rows) return nullptr;
    arrow::ArrayVector columns;
    for (const Field& field : fields) {
      columns.push_back(Reading(address, [&] { return ColumnOf(*rows, file, field, match); }));
    }
    return WithoutDeleted(arrow::RecordBatch::Make(layout, rows->num_rows(), std::move(columns)),
                          std::exchange(first, first + rows->num_rows()), deleted);
  };
}

BatchStream ScanTable(LakeTable& table, const std::vector<std::string>& columns) {
  const Shape& shape = table.snapshot().shape;
  std::vector<Field> fields;
  fields.reserve(columns.size());
  for (const std::string& column : columns) fields.push_back(shape.fields[PlaceOf(shape, column)]);
  return ScanFiles(table, table.table().Files(), std::move(fields));
}

BatchStream ScanFiles(LakeTable& table, std::vector<DataFile> files, std::vector<Field> fields) {
  return [&table, fields = std::move(fields), files = std::move(files), next = size_t{0},
          open = BatchStream()]() mutable -> Batch {
    for (;; open = ScanFile(table, files[next++], fields)) {
      if (Batch rows = open ? open() : nullptr) return rows;
      open = nullptr;
      if (next == files.size()) return nullptr;
    }
  };
}

}  // namespace lade::lake

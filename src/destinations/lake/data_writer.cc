#include "destinations/lake/data_writer.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "base/text.h"
#include "destinations/lake/column_statistics.h"
#include "destinations/lake/layout.h"
#include "destinations/lake/shapes.h"
#include "formats/parquet/row_groups.h"

namespace lade::lake {
namespace {

constexpr std::string_view kFilePrefix = "lade-";

template <typename Array>
bool HoldsNan(const arrow::Array& array) {
  const auto& values = static_cast<const Array&>(array);
  return std::ranges::any_of(std::span(values.raw_values(), static_cast<size_t>(values.length())),
                             [](auto value) { return std::isnan(value); });
}

// Only for people and for tools that list files: the metadata has the value itself.
std::string PartitionFolder(const Field& field, const Value& value) {
  constexpr size_t kLongestPart = 40;
  const std::string text = IsKnown(value) ? FolderName(CutAtCharacter(SpellValue(value, field.type), kLongestPart))
                                          : "__HIVE_DEFAULT_PARTITION__";
  return fmt::format("{}={}/", FolderName(CutAtCharacter(field.name, kLongestPart)), text);
}

// Without statistics for these columns.
std::shared_ptr<parquet::WriterProperties> PropertiesWithout(const std::set<std::string>& columns,
                                                             Compression compression) {
  parquet::WriterProperties::Builder properties(*ParquetProperties(compression));
  for (const std::string& column : columns) properties.disable_statistics(column)->disable_write_page_index(column);
  return properties.build();
}

}  // namespace

std::optional<int64_t> BegunAt(std::string_view key) {
  key.remove_prefix(key.rfind('/') + 1);
  if (!key.starts_with(kFilePrefix)) return std::nullopt;
  key.remove_prefix(kFilePrefix.size());
  return ParseWhole(key.substr(0, key.find('-')));
}

class DataWriter::OpenFile {
 public:
  OpenFile(DataWriter& owner, DataFile file)
      : owner_(owner),
        file_(std::move(file)),
        upload_(owner.table_.table().store().Create(file_.key, IfExists::kReplace)),
        writer_(
            [this](std::string_view bytes) {
              upload_->Write(bytes);
              file_.bytes += std::ssize(bytes);
            },
            *owner.file_layout_, PropertiesWithout(owner.with_nan_, owner.table_.spec().writing.compression),
            std::min(owner.options_.most_held_bytes, owner.table_.spec().part_bytes)) {}

  // A row group's size is known only once it is written, so the earlier ones stand in for it.
  bool is_full() const {
    const int64_t groups = writer_.written_groups();
    const int64_t expected = file_.bytes + (groups == 0 ? writer_.held_bytes() : file_.bytes / groups);
    return writer_.is_group_full() && expected >= owner_.table_.spec().part_bytes;
  }

  void Append(const arrow::RecordBatch& rows) {
    arrow::ArrayVector columns;
    for (const size_t i : owner_.in_files_) {
      columns.push_back(ForFile(ColumnAt(rows, i), owner_.file_layout_->fields()[columns.size()]->type()));
    }
    writer_.Append(*arrow::RecordBatch::Make(owner_.file_layout_, rows.num_rows(), columns));
    file_.rows += rows.num_rows();
  }

  DataFile Finish() {
    const std::shared_ptr<parquet::FileMetaData> metadata = writer_.Close();
    const parquet::SchemaDescriptor& schema = *metadata->schema();
    for (size_t top = 0; top < owner_.in_files_.size(); ++top) {
      const Field& field = owner_.shape_.fields[owner_.in_files_[top]];
      if (field.nesting != Nesting::kNone) continue;
      file_.statistics[field.id] =
          StatisticsOf(*metadata, schema.ColumnIndex(*schema.group_node()->field(static_cast<int>(top))), field);
    }
    owner_.litter_.Add(owner_.table_.table().store(), file_.key);
    upload_->Finish();
    return file_;
  }

 private:
  DataWriter& owner_;
  DataFile file_;
  std::unique_ptr<Upload> upload_;
  RowGroupWriter writer_;
};

DataWriter::DataWriter(LakeTable& table, Shape shape, Litter& litter, Options options)
    : table_(table), shape_(std::move(shape)), litter_(litter), options_(std::move(options)), sorter_(table.place()) {
  const FormatTraits& traits = table.format().traits();
  if (options_.folder.empty()) options_.folder = traits.data_folder;
  for (const int id : shape_.partition_by) partitions_.push_back(PlaceOfId(shape_, id));
  arrow::FieldVector fields;
  for (size_t i = 0; i < shape_.fields.size(); ++i) {
    const Field& field = shape_.fields[i];
    if (!field.refusal.empty() || (!traits.files_hold_partitions && std::ranges::count(partitions_, i) > 0)) continue;
    in_files_.push_back(i);
    fields.push_back(LayoutInFiles(field, traits.finds_columns_by_id || !field.name_in_files.empty()));
  }
  file_layout_ = arrow::schema(std::move(fields));
}

DataWriter::~DataWriter() = default;

void DataWriter::RefuseMissingValues(const arrow::RecordBatch& rows) const {
  for (size_t i = 0; i < shape_.fields.size(); ++i) {
    if (!shape_.fields[i].required || ColumnAt(rows, i)->null_count() == 0) continue;
    throw Error(fmt::format("{}, column {}", table_.place(), shape_.fields[i].name),
                "a row has no value, which violates the constraint NOT NULL", "fill it in, or drop the constraint");
  }
}

LabelledRows DataWriter::Label(const Batch& rows) const {
  LabelledRows labelled{rows};
  std::unordered_map<std::string, uint32_t> known;
  std::string label;
  for (int64_t row = 0; row < rows->num_rows(); ++row) {
    label.clear();
    for (const size_t i : partitions_) {
      const std::string part = OrderedBytes(ValueAt(ValuesAt(*rows, i), row));
      label.append(std::to_string(part.size())).append(part);
    }
    const auto [entry, is_new] = known.try_emplace(label, known.size());
    if (is_new) labelled.folders.push_back(label);
    labelled.labels.push_back(entry->second);
  }
  return labelled;
}

void DataWriter::Write(const Batch& rows) {
  if (rows->num_rows() == 0) return;
  RefuseMissingValues(*rows);
  if (partitions_.empty()) return Append(*rows);
  sorter_.Add(Label(rows));
  if (sorter_.is_full()) WriteSorted();
}

void DataWriter::WriteSorted() {
  constexpr int64_t kPieceBytes = int64_t{1} << 20U;
  while (const std::optional<PartitionPiece> piece = sorter_.Next(kPieceBytes)) {
    for (const Batch& rows : piece->batches) Append(*rows);
    if (piece->is_last) Close();
  }
}

DataFile DataWriter::NewFileFor(const arrow::RecordBatch& rows) const {
  DataFile file{.key = table_.table().folder() + options_.folder, .rows = 0};
  for (const size_t i : partitions_) {
    const Field& field = shape_.fields[i];
    file.key += PartitionFolder(field, file.partition[field.id] = ValueAt(ValuesAt(rows, i), 0));
  }
  file.key += fmt::format("{}{}-{}.parquet", kFilePrefix, NowInMillis(), NewId());
  return file;
}

// Spark sorts NaN after everything, and Parquet's bounds leave it out, so Spark would pass over such rows. From its
// first NaN on, a column therefore goes into files that have no statistics for it.
void DataWriter::NoticeNans(const arrow::RecordBatch& rows) {
  for (size_t top = 0; top < in_files_.size(); ++top) {
    const arrow::Array& column = ValuesAt(rows, in_files_[top]);
    const bool holds_nan = (column.type_id() == arrow::Type::DOUBLE && HoldsNan<arrow::DoubleArray>(column)) ||
                           (column.type_id() == arrow::Type::FLOAT && HoldsNan<arrow::FloatArray>(column));
    if (holds_nan && with_nan_.insert(file_layout_->fields()[top]->name()).second) Close();
  }
}

void DataWriter::Append(const arrow::RecordBatch& rows) {
  NoticeNans(rows);
  if (!open_) open_ = std::make_unique<OpenFile>(*this, NewFileFor(rows));
  open_->Append(rows);
  if (open_->is_full()) Close();
}

void DataWriter::Close() {
  if (open_) files_.push_back(std::exchange(open_, nullptr)->Finish());
}

std::vector<DataFile> DataWriter::Finish() {
  WriteSorted();
  Close();
  return std::exchange(files_, {});
}

}  // namespace lade::lake

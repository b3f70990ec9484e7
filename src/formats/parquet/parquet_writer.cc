#include "formats/parquet/parquet_writer.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <parquet/properties.h>

#include <algorithm>

#include "base/arrow_status.h"
#include "formats/parquet/row_groups.h"
#include "model/value_text.h"

namespace lade {
namespace {

// Parquet's own INTERVAL has no sign and stops at milliseconds, so intervals go as ISO 8601 text.
std::shared_ptr<arrow::DataType> StoredTypeOf(const OutputColumn& column) {
  if (column.nested) return column.nested;
  switch (column.type.kind) {
    case Kind::kInterval: return arrow::utf8();
    case Kind::kJson: return arrow::extension::json();
    case Kind::kUuid: return arrow::extension::uuid();
    default: return ArrowTypeOf(column.type);
  }
}

std::shared_ptr<arrow::Array> SpellAll(const TypedArray& column) {
  arrow::StringBuilder builder;
  for (int64_t row = 0; row < column.array->length(); ++row) {
    Check(column.array->IsValid(row) ? builder.Append(TextOf(column, row)) : builder.AppendNull());
  }
  return Unwrap(builder.Finish());
}

struct ParquetRows : EncodedRows {
  std::shared_ptr<arrow::RecordBatch> batch;
};

struct ParquetSetup {
  std::shared_ptr<arrow::Schema> schema;
  std::shared_ptr<parquet::WriterProperties> file;
  bool stores_schema = false;
  int64_t most_held_bytes = 0;
};

class ParquetFile : public FileWriter {
 public:
  ParquetFile(const ParquetSetup& setup, ByteSink sink)
      : writer_(std::move(sink), *setup.schema, setup.file, setup.most_held_bytes, setup.stores_schema) {}

  void Append(const EncodedRows& encoded) override { writer_.Append(*static_cast<const ParquetRows&>(encoded).batch); }

  std::vector<std::string> Finish() override {
    writer_.Close();
    return {};
  }

 private:
  RowGroupWriter writer_;
};

class ParquetEncoder : public Encoder {
 public:
  ParquetEncoder(Compression compression, std::vector<OutputColumn> columns, int64_t most_held_bytes)
      : columns_(std::move(columns)) {
    arrow::FieldVector fields;
    for (const OutputColumn& column : columns_) fields.push_back(arrow::field(column.name, StoredTypeOf(column)));
    // Inside nested values there may be types, such as durations, that only Arrow's own schema describes.
    const bool has_nested = std::ranges::any_of(columns_, [](const OutputColumn& c) { return c.nested != nullptr; });
    setup_ = {arrow::schema(std::move(fields)), ParquetProperties(compression), has_nested, most_held_bytes};
  }

  std::unique_ptr<EncodedRows> Encode(const arrow::RecordBatch& rows) const override {
    arrow::ArrayVector arrays = rows.columns();
    for (size_t i = 0; i < arrays.size(); ++i) {
      const std::shared_ptr<arrow::DataType>& stored = setup_.schema->field(static_cast<int>(i))->type();
      if (columns_[i].type.kind == Kind::kInterval) arrays[i] = SpellAll({columns_[i].type, arrays[i]});
      if (stored->id() == arrow::Type::EXTENSION) arrays[i] = arrow::ExtensionType::WrapArray(stored, arrays[i]);
    }
    auto encoded = std::make_unique<ParquetRows>();
    encoded->batch = arrow::RecordBatch::Make(setup_.schema, rows.num_rows(), std::move(arrays));
    return encoded;
  }

  std::unique_ptr<FileWriter> Open(ByteSink sink) const override {
    return std::make_unique<ParquetFile>(setup_, std::move(sink));
  }

  std::string TypeName(const OutputColumn& column) const override {
    if (column.nested) return column.nested->ToString();
    const Type& type = column.type;
    const std::string_view unit = type.InNanoseconds() ? "NANOS" : "MICROS";
    switch (type.kind) {
      case Kind::kBoolean: return "BOOLEAN";
      case Kind::kInt16: return "INT(16)";
      case Kind::kInt32: return "INT32";
      case Kind::kInt64: return "INT64";
      case Kind::kFloat: return "FLOAT";
      case Kind::kDouble: return "DOUBLE";
      case Kind::kDecimal: return fmt::format("DECIMAL({},{})", type.precision, type.scale);
      case Kind::kBinary: return "BYTE_ARRAY";
      case Kind::kDate: return "DATE";
      case Kind::kTime: return fmt::format("TIME({})", unit);
      case Kind::kTimestamp: return fmt::format("TIMESTAMP({})", unit);
      case Kind::kInstant: return fmt::format("TIMESTAMP({}, UTC)", unit);
      case Kind::kUuid: return "UUID";
      case Kind::kJson: return "JSON";
      default: return "STRING";
    }
  }

 private:
  std::vector<OutputColumn> columns_;
  ParquetSetup setup_;
};

}  // namespace

std::unique_ptr<Encoder> MakeParquetEncoder(Compression compression, std::vector<OutputColumn> columns,
                                            int64_t most_held_bytes) {
  return std::make_unique<ParquetEncoder>(compression, std::move(columns), most_held_bytes);
}

}  // namespace lade

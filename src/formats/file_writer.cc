#include "formats/file_writer.h"

#include <arrow/type.h>

#include "formats/csv/csv_writer.h"
#include "formats/json/json_writer.h"
#include "formats/parquet/parquet_writer.h"
#include "formats/xlsx/xlsx_writer.h"

namespace lade {

std::shared_ptr<arrow::Schema> SchemaOf(const std::vector<OutputColumn>& columns) {
  arrow::FieldVector fields;
  for (const OutputColumn& column : columns) {
    fields.push_back(arrow::field(column.name, column.nested ? column.nested : ArrowTypeOf(column.type)));
  }
  return arrow::schema(std::move(fields));
}

std::unique_ptr<Encoder> MakeEncoder(const WriteSettings& settings, std::vector<OutputColumn> columns,
                                     int64_t most_held_bytes, const std::string& place) {
  switch (settings.format) {
    case FileFormat::kCsv: return MakeCsvEncoder(settings, columns, most_held_bytes);
    case FileFormat::kParquet: return MakeParquetEncoder(settings.compression, std::move(columns), most_held_bytes);
    case FileFormat::kXlsx: return MakeXlsxEncoder(settings, std::move(columns), place);
    default: return MakeJsonEncoder(settings, columns, most_held_bytes);
  }
}

}  // namespace lade

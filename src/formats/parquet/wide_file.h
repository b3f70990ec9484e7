#pragma once

#include <parquet/properties.h>

#include <cstdint>
#include <memory>

#include "formats/parquet/grouped_file.h"
#include "formats/parquet/parquet_sink.h"

namespace lade {

// Holds a group's rows, on disk past `memory_bytes`, and then encodes its columns on every core. Only the caller's
// thread writes to the sink. The bytes are those that Arrow's own writer gives, column by column.
std::unique_ptr<GroupedFile> OpenWideFile(std::shared_ptr<ParquetSink> sink, const arrow::Schema& schema,
                                          std::shared_ptr<parquet::WriterProperties> properties,
                                          bool stores_arrow_schema, int64_t memory_bytes);

}  // namespace lade

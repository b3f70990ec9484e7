#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "destinations/lake/table.h"

namespace lade::lake {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using Batch = std::shared_ptr<arrow::RecordBatch>;

inline bool IsKnown(const Value& value) { return value.index() != 0; }

// The array is laid out as ArrowTypeOf says. Values of one type compare as variants do, with NULL lowest.
Value ValueAt(const arrow::Array& array, int64_t row);
ArrayPtr ArrayOf(std::span<const Value> values, const Type& type);
ArrayPtr Repeated(const Value& value, const Type& type, int64_t rows);

// As AppendText spells it. The value must be known.
std::string SpellValue(const Value& value, const Type& type);
// Unknown if the text is not exactly a value of the type. An instant without an offset is in UTC.
Value ParseValue(std::string_view text, const Type& type);

// Bytes that sort as the values do.
std::string OrderedBytes(const Value& value);

// The rows with these numbers.
Batch TakeRows(const Batch& rows, const std::vector<int64_t>& numbers);

int64_t NowInMillis();

// Indexing RecordBatch::columns() would visit every column each time. The batch keeps the array alive.
ArrayPtr ColumnAt(const arrow::RecordBatch& rows, size_t column);
const arrow::Array& ValuesAt(const arrow::RecordBatch& rows, size_t column);

}  // namespace lade::lake

#include "io/packing.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>

#include "base/arrow_status.h"
#include "base/error.h"
#include "io/scratch_batches.h"

namespace lade::packing {

void Packer::operator()(const std::string& text) {
  (*this)(text.size());
  bytes_ += text;
}

void Packer::operator()(const TableSurvey& table) {
  (*this)(table.path);
  (*this)(table.rows);
  (*this)(table.columns);
}

void Packer::operator()(const std::shared_ptr<arrow::Array>& array) {
  if (!array) return (*this)(std::string());
  const auto schema = arrow::schema({arrow::field("", array->type())});
  (*this)(BytesOfBatch(*arrow::RecordBatch::Make(schema, array->length(), {array})));
}

void Packer::operator()(const std::shared_ptr<arrow::DataType>& type) {
  const std::shared_ptr<arrow::Array> array = type ? Unwrap(arrow::MakeEmptyArray(type)) : nullptr;
  (*this)(array);
}

std::string_view Unpacker::Take(size_t bytes) {
  if (bytes > bytes_.size()) throw Error({}, "what another process has staged is cut off", "run again");
  return std::exchange(bytes_, bytes_.substr(bytes)).substr(0, bytes);
}

void Unpacker::operator()(TableSurvey& table) {
  (*this)(table.path);
  (*this)(table.rows);
  for (const ColumnSurvey& column : Next<std::vector<ColumnSurvey>>()) table.Add(column.path) = column;
}

void Unpacker::operator()(std::shared_ptr<arrow::Array>& array) {
  auto bytes = Next<std::string>();
  array = bytes.empty() ? nullptr : BatchOfBytes(std::move(bytes))->column(0);
}

void Unpacker::operator()(std::shared_ptr<arrow::DataType>& type) {
  const auto array = Next<std::shared_ptr<arrow::Array>>();
  type = array ? array->type() : nullptr;
}

}  // namespace lade::packing

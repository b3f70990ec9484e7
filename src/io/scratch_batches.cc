#include "io/scratch_batches.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>

#include "base/arrow_size.h"
#include "base/arrow_status.h"

namespace lade {

std::shared_ptr<arrow::Buffer> BufferOfBatch(const arrow::RecordBatch& batch) {
  constexpr int64_t kRoomForSchema = 4096;
  const auto bytes = Unwrap(arrow::io::BufferOutputStream::Create(BytesOfRows(batch) + kRoomForSchema));
  auto options = arrow::ipc::IpcWriteOptions::Defaults();
  options.allow_64bit = true;
  const auto writer = Unwrap(arrow::ipc::MakeStreamWriter(bytes, batch.schema(), options));
  Check(writer->WriteRecordBatch(batch));
  Check(writer->Close());
  return Unwrap(bytes->Finish());
}

std::string BytesOfBatch(const arrow::RecordBatch& batch) { return BufferOfBatch(batch)->ToString(); }

std::shared_ptr<arrow::RecordBatch> BatchOfBytes(std::string bytes) {
  const auto stream = std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes)));
  return Unwrap(Unwrap(arrow::ipc::RecordBatchStreamReader::Open(stream))->Next());
}

Scratch::Extent AppendBatch(Scratch& scratch, const arrow::RecordBatch& batch) {
  return scratch.Append(std::string_view(*BufferOfBatch(batch)));
}

std::shared_ptr<arrow::RecordBatch> ReadBatch(const Scratch& scratch, Scratch::Extent extent) {
  return BatchOfBytes(scratch.Read(extent));
}

}  // namespace lade

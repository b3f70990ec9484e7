#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>

#include "io/scratch.h"

// Arrow batches that wait on disk, each with its own schema and dictionaries.
namespace lade {

std::shared_ptr<arrow::Buffer> BufferOfBatch(const arrow::RecordBatch& batch);
std::string BytesOfBatch(const arrow::RecordBatch& batch);
std::shared_ptr<arrow::RecordBatch> BatchOfBytes(std::string bytes);

Scratch::Extent AppendBatch(Scratch& scratch, const arrow::RecordBatch& batch);
std::shared_ptr<arrow::RecordBatch> ReadBatch(const Scratch& scratch, Scratch::Extent extent);

}  // namespace lade

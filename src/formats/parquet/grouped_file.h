#pragma once

#include <arrow/type_fwd.h>
#include <parquet/type_fwd.h>

#include <cstdint>
#include <memory>

namespace lade {

// One way to encode a Parquet file. Its caller says where each row group ends.
class GroupedFile {
 public:
  virtual ~GroupedFile() = default;

  // `bytes` is the size of their values.
  virtual void Add(const arrow::RecordBatch& rows, int64_t bytes) = 0;
  // The group should end, whatever its size.
  virtual bool is_group_full() const { return false; }
  // Only between two calls of Add.
  virtual void EndGroup() = 0;
  virtual std::shared_ptr<parquet::FileMetaData> Close() = 0;
};

}  // namespace lade

#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "io/line_spool.h"
#include "io/scratch.h"
#include "sources/source.h"

namespace lade {

// Rows that a program hands over: Arrow batches, or records as JSON. They are all taken before any target is locked,
// and kept, since a load may read its input more than once.
class GivenRows {
 public:
  // Their name, as a source table and in messages.
  static constexpr const char* kName = "data";

  // A resident batch stays in the giver's memory anyway, so it is only referred to. Of the others, the first few are
  // held and the rest wait on disk.
  void AddBatch(std::shared_ptr<arrow::RecordBatch> batch, bool is_resident);
  void AddRecord(std::string_view json) { records_->Add(json); }

  size_t batches() const { return batches_.size(); }
  std::shared_ptr<arrow::RecordBatch> Batch(size_t index) const;
  int64_t batch_rows() const { return batch_rows_; }
  std::shared_ptr<const LineSpool> records() const { return records_; }

 private:
  std::vector<std::variant<std::shared_ptr<arrow::RecordBatch>, Scratch::Extent>> batches_;
  Scratch scratch_;
  int64_t held_bytes_ = 0;
  int64_t batch_rows_ = 0;
  std::shared_ptr<LineSpool> records_ = std::make_shared<LineSpool>();
};

// `rows` must outlive it, and may not hold both batches and records. `types` are those that JSON cannot tell.
std::unique_ptr<Source> MakeGivenSource(const GivenRows& rows, std::vector<DeclaredType> types);

// Gives batches until it gives null.
using NextBatch = std::function<std::shared_ptr<arrow::RecordBatch>()>;
// For one pass only, in which nothing is kept. `name` is for messages and lineage.
std::unique_ptr<Extract> ExtractPassingBatches(NextBatch next, std::string name);

}  // namespace lade

#include "sources/given_rows.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>

#include "base/arrow_size.h"
#include "formats/arrow_block.h"
#include "io/scratch_batches.h"
#include "sources/service/spooled_extract.h"

namespace lade {
namespace {

constexpr int64_t kMostHeldBytes = int64_t{64} << 20U;

int64_t RowsPerBlock(const arrow::RecordBatch& batch) {
  constexpr int64_t kBlockBytes = int64_t{1} << 20U;
  return std::clamp<int64_t>(kBlockBytes * batch.num_rows() / std::max<int64_t>(BytesOfRows(batch), 1), 16, 8192);
}

class BatchReader : public PieceReader {
 public:
  BatchReader(NextBatch next, std::string name, const Selection& selection)
      : next_(std::move(next)), name_(std::move(name)), selection_(selection) {}

  std::optional<Piece> Next() override {
    if (!batch_ || offset_ >= batch_->num_rows()) {
      batch_ = next_();
      if (!batch_) return std::nullopt;
      block_rows_ = RowsPerBlock(*batch_);
      offset_ = 0;
    }
    const std::shared_ptr<arrow::RecordBatch> slice = batch_->Slice(offset_, block_rows_);
    const int64_t first = rows_read_ + 1;
    offset_ += slice->num_rows();
    rows_read_ += slice->num_rows();
    return [slice, first, name = name_, &selection = selection_] {
      RecordBlock block{
          .source_table = GivenRows::kName, .file = name, .format = kArrowBlock, .source_bytes = slice->num_rows()};
      FlattenArrow(slice, first, selection, block);
      return block;
    };
  }

 private:
  NextBatch next_;
  std::string name_;
  const Selection& selection_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  int64_t block_rows_ = 0;
  int64_t offset_ = 0;
  int64_t rows_read_ = 0;
};

class BatchExtract : public Extract {
 public:
  // Each pass gets a copy of `next`.
  BatchExtract(NextBatch next, std::string name, int64_t rows)
      : next_(std::move(next)), name_(std::move(name)), rows_(rows) {}

  bool is_idle() const override { return false; }
  int64_t total_bytes() const override { return rows_; }
  StateChanges position() const override { return {}; }
  std::unique_ptr<PieceReader> Read(const Selection& selection) const override {
    return std::make_unique<BatchReader>(next_, name_, selection);
  }

 private:
  NextBatch next_;
  std::string name_;
  int64_t rows_;
};

class GivenSource : public Source {
 public:
  GivenSource(const GivenRows& rows, std::vector<DeclaredType> types) : rows_(rows), types_(std::move(types)) {}

  std::vector<std::string> Tables() const override { return {GivenRows::kName}; }
  SourceTable Describe(const std::string& table) const override { return {.name = {.name = table}, .types = types_}; }
  void Check(const std::vector<std::string>& /*tables*/) const override {}
  void Prepare(const std::vector<std::string>& /*tables*/) override {}

  std::unique_ptr<Extract> Open(const ExtractRequest& /*request*/, Warnings& /*warnings*/) override {
    const auto next = [&rows = rows_, i = size_t{0}]() mutable {
      return i < rows.batches() ? rows.Batch(i++) : nullptr;
    };
    if (rows_.batches() > 0) return std::make_unique<BatchExtract>(next, GivenRows::kName, rows_.batch_rows());
    // Having no records is like having an empty file, and not like having nothing new.
    return ExtractSpooled({{GivenRows::kName, rows_.records()}}, {.starts_over = true}, {});
  }

 private:
  const GivenRows& rows_;
  std::vector<DeclaredType> types_;
};

}  // namespace

void GivenRows::AddBatch(std::shared_ptr<arrow::RecordBatch> batch, bool is_resident) {
  batch_rows_ += batch->num_rows();
  if (!is_resident) held_bytes_ += arrow::util::TotalBufferSize(*batch);
  if (is_resident || held_bytes_ <= kMostHeldBytes) {
    batches_.emplace_back(std::move(batch));
  } else {
    batches_.emplace_back(AppendBatch(scratch_, *batch));
  }
}

std::shared_ptr<arrow::RecordBatch> GivenRows::Batch(size_t index) const {
  const auto* extent = std::get_if<Scratch::Extent>(&batches_[index]);
  return extent == nullptr ? std::get<0>(batches_[index]) : ReadBatch(scratch_, *extent);
}

std::unique_ptr<Source> MakeGivenSource(const GivenRows& rows, std::vector<DeclaredType> types) {
  return std::make_unique<GivenSource>(rows, std::move(types));
}

std::unique_ptr<Extract> ExtractPassingBatches(NextBatch next, std::string name) {
  return std::make_unique<BatchExtract>(std::move(next), std::move(name), 0);
}

}  // namespace lade

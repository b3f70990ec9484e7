#include "engine/transform_reader.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/compute/api_vector.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "base/arrow_status.h"
#include "base/interrupt.h"
#include "base/ordered_map.h"
#include "formats/arrow_block.h"
#include "io/input_file.h"
#include "model/value_text.h"
#include "shape/expr/transform.h"

namespace lade {
namespace {

struct InputBatch {
  std::vector<TypedArray> columns;
  RecordBlock set_aside;
};

InputBatch ToBatch(RecordBlock block, const TypedInputs& types) {
  InputBatch batch{.columns = types.ReadAll(block),
                   .set_aside = {.source_table = block.source_table,
                                 .file = block.file,
                                 .format = block.format,
                                 .numbering = block.numbering,
                                 .source_bytes = block.source_bytes,
                                 .broken = std::move(block.broken)}};
  if (block.faults.empty() && block.filtered.empty()) return batch;

  std::map<size_t, std::string> reasons;
  for (Fault& fault : block.faults) reasons.emplace(fault.record, std::move(fault.reason));
  std::vector<int32_t> kept;
  for (size_t record = 0; record < block.records(); ++record) {
    if (!block.filtered.empty() && block.filtered[record]) {
      ++batch.set_aside.filtered_earlier;
    } else if (const auto reason = reasons.find(record); reason != reasons.end()) {
      batch.set_aside.broken.push_back({block.row_numbers[record], block.raw(block, record), reason->second});
    } else {
      kept.push_back(static_cast<int32_t>(record));
    }
  }
  const arrow::Int32Array indexes(std::ssize(kept), arrow::Buffer::Wrap(kept));
  for (TypedArray& column : batch.columns) {
    column.array = kept.empty() ? column.array->Slice(0, 0) : Unwrap(arrow::compute::Take(*column.array, indexes));
  }
  return batch;
}

// Blocks of records that wait for quarantine. A query that sorts or groups reads all of its input before it gives a
// row, so their records wait on disk.
class SetAsideQueue {
 public:
  void Push(RecordBlock block) {
    std::string bytes;
    for (const BrokenRecord& record : std::exchange(block.broken, {})) {
      const Sizes sizes = {record.row_number, std::ssize(record.raw), std::ssize(record.reason)};
      bytes.append(std::bit_cast<std::array<char, sizeof sizes>>(sizes).data(), sizeof sizes);
      bytes.append(record.raw).append(record.reason);
    }
    if (!spool_) spool_.emplace();
    spool_->Append(bytes);
    waiting_.emplace_back(std::move(block), std::ssize(bytes));
  }

  std::optional<RecordBlock> Pop() {
    if (!spool_ || waiting_.empty()) return std::nullopt;
    auto [block, size] = std::move(waiting_.front());
    waiting_.pop_front();
    const auto bytes = Unwrap(spool_->Open({}).data->ReadAt(std::exchange(offset_, offset_ + size), size));
    std::string_view rest(*bytes);
    const auto take = [&](size_t count) { return std::exchange(rest, rest.substr(count)).substr(0, count); };
    while (!rest.empty()) {
      Sizes sizes{};
      std::memcpy(sizes.data(), take(sizeof sizes).data(), sizeof sizes);
      block.broken.push_back({sizes[0], std::string(take(static_cast<size_t>(sizes[1]))),
                              std::string(take(static_cast<size_t>(sizes[2])))});
    }
    return std::move(block);
  }

 private:
  using Sizes = std::array<int64_t, 3>;  // The row number, and the bytes of the record and of its reason.

  std::optional<Spool> spool_;
  int64_t offset_ = 0;
  std::deque<std::pair<RecordBlock, int64_t>> waiting_;  // Each without its records, and their size in the spool.
};

class TransformReader : public PieceReader {
 public:
  TransformReader(const Located& query, std::unique_ptr<PieceReader> input, const TypedInputs& types,
                  const Selection& selection, KeptResults* kept)
      : query_(query),
        types_(types),
        kept_(kept),
        input_(std::move(input)),
        selection_(selection),
        batches_(
            [this] {
              ThrowIfInterrupted();
              return input_->Next();
            },
            [&types](const Piece& piece, size_t) { return ToBatch(piece(), types); }, UsableCores()),
        result_(kept == nullptr ? nullptr : std::make_shared<KeptResult>()) {
    for (const InputColumn& column : types.columns()) digest_.Add(column.name + '\0' + ToString(column.type) + '\0');
  }

  void StartQuery() {
    transform_ = Transform::Compile(query_, types_.columns(), [this] { return NextInput(); });
  }

  // Reads all of the input to learn whether the query has had it before.
  bool FindEarlierResult() {
    DrainInput();
    const auto& results = kept_->at(query_.text);
    const auto found = results.find(digest_.Peek());
    if (found != results.end()) earlier_ = found->second;
    return earlier_ != nullptr;
  }

  std::optional<Piece> Next() override {
    if (std::optional<Piece> piece = NextSetAside()) return piece;
    if (has_ended_) return std::nullopt;
    const std::shared_ptr<arrow::RecordBatch> rows = NextRows();
    const std::scoped_lock lock(mutex_);
    const int64_t first = std::exchange(next_row_, next_row_ + rows->num_rows());
    return [rows, first, &selection = selection_, bytes = std::exchange(bytes_, 0),
            filtered = std::exchange(filtered_, 0)] {
      RecordBlock block{.file = "the transform's result",
                        .format = kTransformBlock,
                        .source_bytes = bytes,
                        .filtered_earlier = filtered};
      FlattenArrow(rows, first, selection, block);
      return block;
    };
  }

 private:
  // The last batch is empty: it gives the columns of a result without rows, and carries the last counts.
  std::shared_ptr<arrow::RecordBatch> NextRows() {
    if (earlier_) {
      has_ended_ = next_earlier_ + 1 == earlier_->size();
      return earlier_->Read(next_earlier_++);
    }
    std::shared_ptr<arrow::RecordBatch> rows = transform_->Next();
    has_ended_ = !rows;
    if (has_ended_) {
      rows = Unwrap(arrow::RecordBatch::MakeEmpty(transform_->schema()));
      // A LIMIT stops reading early, but the rest still counts for the position and for quarantine.
      transform_.reset();
      DrainInput();
    }
    if (result_) result_->Add(*rows);
    if (result_ && has_ended_) (*kept_)[query_.text][digest_.Peek()] = result_;
    return rows;
  }

  void DrainInput() {
    while (NextInput()) {
    }
  }

  void AddToDigest(const TypedArray& column) {
    std::string text;
    for (int64_t row = 0; row < column.array->length(); ++row) {
      const bool has_value = column.array->IsValid(row);
      if (has_value) AppendText(column, row, text);
      text += has_value ? '\xFF' : '\xFE';
    }
    digest_.Add(text);
  }

  std::optional<std::vector<TypedArray>> NextInput() {
    std::optional<InputBatch> batch = input_has_ended_ ? std::nullopt : batches_.Next();
    input_has_ended_ = !batch;
    if (!batch) return std::nullopt;
    for (const TypedArray& column : kept_ == nullptr ? std::span<TypedArray>() : batch->columns) AddToDigest(column);
    const std::scoped_lock lock(mutex_);
    bytes_ += std::exchange(batch->set_aside.source_bytes, 0);
    filtered_ += std::exchange(batch->set_aside.filtered_earlier, 0);
    if (!batch->set_aside.broken.empty()) set_aside_.Push(std::move(batch->set_aside));
    return std::move(batch->columns);
  }

  std::optional<Piece> NextSetAside() {
    const std::scoped_lock lock(mutex_);
    std::optional<RecordBlock> next = set_aside_.Pop();
    if (!next) return std::nullopt;
    return [block = std::move(*next)]() mutable { return std::move(block); };
  }

  const Located& query_;
  const TypedInputs& types_;
  KeptResults* kept_;
  std::unique_ptr<PieceReader> input_;
  const Selection& selection_;
  std::mutex mutex_;
  SetAsideQueue set_aside_;
  int64_t bytes_ = 0;
  int64_t filtered_ = 0;
  int64_t next_row_ = 1;
  bool has_ended_ = false;
  OrderedMap<Piece, InputBatch> batches_;
  bool input_has_ended_ = false;
  Hasher digest_;
  std::shared_ptr<KeptResult> result_;
  std::shared_ptr<const KeptResult> earlier_;
  size_t next_earlier_ = 0;
  std::unique_ptr<Transform> transform_;
};

}  // namespace

std::unique_ptr<PieceReader> ReadTransformed(const Located& query, const OpenPass& input, const TypedInputs& types,
                                             const Selection& result_selection, KeptResults* kept) {
  if (kept != nullptr && kept->contains(query.text)) {
    auto again = std::make_unique<TransformReader>(query, input(), types, result_selection, kept);
    if (again->FindEarlierResult()) return again;
  }
  auto reader = std::make_unique<TransformReader>(query, input(), types, result_selection, kept);
  reader->StartQuery();
  return reader;
}

}  // namespace lade

#include "destinations/lake/updated_rows.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/record_batch.h>

#include "base/arrow_status.h"

namespace lade::lake {
namespace {

ArrayPtr StoredWhereAbsent(const ArrayPtr& stored, const ArrayPtr& given, const arrow::BooleanArray& is_absent) {
  std::vector<int64_t> picks;
  picks.reserve(static_cast<size_t>(stored->length()));
  for (int64_t row = 0; row < stored->length(); ++row)
    picks.push_back(is_absent.Value(row) ? row : stored->length() + row);
  return Unwrap(arrow::compute::Take(*Unwrap(arrow::Concatenate({stored, given})),
                                     arrow::Int64Array(stored->length(), arrow::Buffer::Wrap(picks))));
}

}  // namespace

void UpdatedRows::Add(const Batch& stored, std::span<const Revision::Mark> marks) {
  LabelledRows labelled;
  std::map<size_t, uint32_t> labels;
  std::vector<int64_t> rows;
  std::vector<Value> within_block;
  for (const Revision::Mark& mark : marks) {
    if (mark.tag == Revision::kDrop) continue;
    const size_t block = staged_.BlockOf(mark.tag);
    const auto [entry, is_new] = labels.try_emplace(block, labels.size());
    if (is_new) labelled.folders.push_back(std::to_string(block));
    labelled.labels.push_back(entry->second);
    rows.push_back(mark.row);
    within_block.emplace_back(mark.tag - staged_.FirstRowOf(block));
  }
  if (rows.empty()) return;
  labelled.rows = Unwrap(
      TakeRows(stored, rows)->AddColumn(stored->num_columns(), "row", ArrayOf(within_block, Type::Of(Kind::kInt64))));
  const std::scoped_lock lock(mutex_);
  sorter_.Add(std::move(labelled));
}

Batch UpdatedRows::Updated(const Batch& stored, const Batch& block) const {
  const auto& numbers = static_cast<const arrow::Int64Array&>(*stored->columns().back());
  const Batch given = TakeRows(block, {numbers.raw_values(), numbers.raw_values() + numbers.length()});
  const Batch before = root_.Stored(stored);
  arrow::ArrayVector columns = before->columns();
  const std::vector<ColumnPlan>& planned = root_.planned().columns;
  for (const ColumnPlan& column : planned) {
    if (column.IsStored()) columns[root_.PlaceOf(column)] = ColumnAt(*given, root_.PlaceOf(column));
  }
  for (const ColumnPlan& flag : planned) {
    if (flag.role != Role::kIsAbsent) continue;
    const size_t place = root_.PlaceOf(planned[flag.subject]);
    columns[place] = StoredWhereAbsent(ColumnAt(*before, place), columns[place],
                                       static_cast<const arrow::BooleanArray&>(ValuesAt(*given, root_.PlaceOf(flag))));
  }
  return arrow::RecordBatch::Make(before->schema(), before->num_rows(), std::move(columns));
}

void UpdatedRows::Drain(const std::function<void(const Batch&)>& take) {
  constexpr int64_t kDrainedBytes = int64_t{8} << 20U;
  Batch block;
  while (const std::optional<PartitionPiece> piece = sorter_.Next(kDrainedBytes)) {
    if (piece->is_first) block = staged_.Read(std::stoul(piece->folder), 0);
    for (const Batch& stored : piece->batches) take(Updated(stored, block));
  }
}

}  // namespace lade::lake

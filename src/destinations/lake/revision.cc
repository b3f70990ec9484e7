#include "destinations/lake/revision.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/arrow_status.h"
#include "base/interrupt.h"
#include "base/ordered_map.h"
#include "destinations/lake/data_writer.h"
#include "destinations/lake/layout.h"
#include "destinations/lake/shapes.h"

namespace lade::lake {
namespace {

struct FileMark {
  size_t file = 0;
  Revision::Mark mark;
};

}  // namespace

void RefuseRemovals(const LakeTable& table) {
  if (const std::string& why = table.snapshot().cannot_remove; !why.empty()) {
    throw Error(table.place(), "rows or files cannot be taken out of it, since " + why,
                "append without changing a type, or use another table");
  }
}

Revision::Revision(LakeTable& table, Shape shape, bool empties, Litter& litter)
    : table_(table), shape_(std::move(shape)), empties_(empties), litter_(litter) {}

void Revision::ListStored() {
  if (std::exchange(has_stored_, true) || empties_ || !table_.exists()) return;
  const Shape& stored = shapes_.emplace_back(table_.snapshot().shape);
  for (DataFile& file : table_.table().Files()) sources_.push_back({std::move(file), &stored, true});
}

void Revision::Adopt(const std::vector<DataFile>& files, const Shape& written_in) {
  const Shape& shape = shapes_.emplace_back(written_in);
  for (const DataFile& file : files) sources_.push_back({file, &shape});
}

bool Revision::Passes(const Source& source, Filter& filter) const {
  return std::ranges::all_of(filter, [&](KeyRanges& ranges) {
    const Field* field = FieldNamed(*source.written_in, ranges.column());
    if (field == nullptr) return false;
    const Type& now = shape_.fields[PlaceOf(shape_, ranges.column())].type;
    if (field->type != now && !(field->type.IsInteger() && now.IsInteger())) return true;
    const DataFile& file = source.file;
    if (const auto value = file.partition.find(field->id); value != file.partition.end()) {
      return IsKnown(value->second) && ranges.Overlaps(value->second, value->second);
    }
    const auto found = file.statistics.find(field->id);
    if (found == file.statistics.end()) return true;
    return found->second.nulls != file.rows && ranges.Overlaps(found->second.lower, found->second.upper);
  });
}

BatchStream Revision::Read(const Source& source, const std::vector<Field>& fields) const {
  std::vector<Field> stored;
  std::vector<std::optional<size_t>> places;
  for (const Field& field : fields) {
    const Field* found = FieldNamed(*source.written_in, field.name);
    places.push_back(found == nullptr ? std::nullopt : std::optional(stored.size()));
    if (found != nullptr) stored.push_back(*found);
  }
  return [rows = ScanFile(table_, source.file, stored), fields, places, layout = LayoutOf(fields),
          is_interruptible = is_interruptible_]() -> Batch {
    if (is_interruptible) ThrowIfInterrupted();
    const Batch batch = rows();
    if (!batch) return nullptr;
    arrow::ArrayVector columns;
    for (size_t i = 0; i < fields.size(); ++i) {
      columns.push_back(places[i] ? Conform(ColumnAt(*batch, *places[i]), fields[i], Match::kName)
                                  : Unwrap(arrow::MakeArrayOfNull(LayoutOf(fields[i]), batch->num_rows())));
    }
    return arrow::RecordBatch::Make(layout, batch->num_rows(), std::move(columns));
  };
}

void Revision::Scan(const std::vector<std::string>& columns, std::span<Filter> filters,
                    const std::function<void(const Batch&, RowPlace)>& take) {
  ListStored();
  std::vector<Field> fields;
  fields.reserve(columns.size());
  for (const std::string& column : columns) fields.push_back(shape_.fields[PlaceOf(shape_, column)]);
  for (size_t file = 0; file < sources_.size(); ++file) {
    if (std::ranges::none_of(filters, [&](Filter& filter) { return Passes(sources_[file], filter); })) continue;
    const BatchStream rows = Read(sources_[file], fields);
    for (RowPlace first{file}; const Batch batch = rows(); first.row += batch->num_rows()) take(batch, first);
  }
}

void Revision::MarkRow(RowPlace place, int64_t tag) {
  sources_[place.file].is_marked = true;
  marks_.Add(place.file % Piles::kCount, Packed(FileMark{place.file, {place.row, tag}}));
}

void Revision::Compact() {
  ListStored();
  const int64_t part_bytes = table_.spec().part_bytes;
  std::map<std::map<int, Value>, std::pair<std::vector<size_t>, int64_t>> open;
  const auto close = [&](auto& entry) {
    const std::vector<size_t> group = std::exchange(entry, {}).first;
    if (group.size() > 1 || (!group.empty() && sources_[group[0]].file.has_deletes)) groups_.push_back(group);
  };
  for (size_t i = 0; i < sources_.size(); ++i) {
    const DataFile& file = sources_[i].file;
    if (file.bytes > part_bytes / 2 && !file.has_deletes) continue;
    auto& entry = open[file.partition];
    if (entry.second + file.bytes > part_bytes) close(entry);
    entry.first.push_back(i);
    entry.second += file.bytes;
  }
  for (auto& [partition, entry] : open) close(entry);
}

Batch Revision::Drop(const Batch& rows, std::span<const Mark> marks) {
  std::vector<int64_t> kept;
  kept.reserve(static_cast<size_t>(rows->num_rows()));
  for (int64_t row = 0; row < rows->num_rows(); ++row) {
    if (marks.empty() || marks[0].row != row) kept.push_back(row);
    while (!marks.empty() && marks[0].row == row) marks = marks.subspan(1);
  }
  return TakeRows(rows, kept);
}

BatchStream Revision::Edited(size_t file, const Edit& edit) const {
  std::vector<Mark> marks;
  marks_.Each(file % Piles::kCount, [&](std::string_view record) {
    if (const FileMark found = Unpacked<FileMark>(record).first; found.file == file) marks.push_back(found.mark);
  });
  std::ranges::sort(marks, {}, &Mark::row);
  return [rows = Read(sources_[file], shape_.fields), marks = std::move(marks), &edit, next = size_t{0},
          end = int64_t{0}]() mutable -> Batch {
    const Batch batch = rows();
    if (!batch) return nullptr;
    const int64_t first = std::exchange(end, end + batch->num_rows());
    const size_t from = next;
    while (next < marks.size() && marks[next].row < end) marks[next++].row -= first;
    return from == next ? batch : edit(batch, std::span(marks).subspan(from, next - from));
  };
}

std::vector<DataFile> Revision::Rewrite(const std::vector<size_t>& group, const Edit& edit, bool reads_ahead) const {
  DataWriter writer(table_, shape_, litter_);
  for (const size_t file : group) {
    const BatchStream rows = Edited(file, edit);
    if (!reads_ahead) {
      while (const Batch batch = rows()) writer.Write(batch);
      continue;
    }
    const auto next = [&] {
      const Batch batch = rows();
      return batch ? std::optional(batch) : std::nullopt;
    };
    OrderedMap<Batch, Batch> ahead(next, [](Batch batch, size_t) { return batch; }, 1);
    while (const std::optional<Batch> batch = ahead.Next()) writer.Write(*batch);
  }
  return writer.Finish();
}

// Adds the new files that can stay as they are, removes the stored ones that cannot, and groups what is rewritten.
void Revision::SortOut(Change& change) {
  std::vector<bool> is_grouped(sources_.size());
  for (const std::vector<size_t>& group : groups_) {
    for (const size_t i : group) is_grouped[i] = true;
  }
  std::map<const Shape*, bool> can_stay;
  for (const Shape& shape : shapes_) can_stay[&shape] = FilesCanStay(shape, shape_);
  for (size_t i = 0; i < sources_.size(); ++i) {
    const Source& source = sources_[i];
    const bool stays = !is_grouped[i] && !source.is_marked && can_stay[source.written_in];
    if (!stays && !is_grouped[i]) groups_.push_back({i});
    if (stays != source.is_stored) (stays ? change.added : change.removed).push_back(source.file);
  }
}

Change Revision::Finish(Operation operation, const Edit& edit) {
  Change change{.operation = operation, .shape = shape_};
  if (table_.exists() && !FilesCanStay(table_.snapshot().shape, shape_)) ListStored();
  if (table_.exists() && empties_) change.removed = table_.table().Files();
  SortOut(change);
  if (!change.removed.empty()) RefuseRemovals(table_);
  if (!change.removed.empty() && operation == Operation::kAppend) change.operation = Operation::kMerge;
  if (groups_.empty()) return change;

  // Each holds a row group in memory.
  constexpr size_t kMostRewrites = 3;
  const size_t threads = std::min({groups_.size(), UsableCores(), kMostRewrites});
  OrderedMap<size_t, std::vector<DataFile>> rewritten(
      CountTo(groups_.size()),
      [&](size_t group, size_t) { return Rewrite(groups_[group], edit, threads < UsableCores()); }, threads);
  while (const auto files = rewritten.Next()) std::ranges::copy(*files, std::back_inserter(change.added));
  return change;
}

}  // namespace lade::lake

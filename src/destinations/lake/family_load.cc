#include "destinations/lake/family_load.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <unordered_set>

#include "base/arrow_status.h"
#include "base/interrupt.h"
#include "destinations/lake/layout.h"
#include "io/packing.h"
#include "model/names.h"

namespace lade::lake {
namespace {

struct FamilyBlock : EncodedBlock {
  std::vector<Batch> rows;  // For each table; null where it has none.
  std::vector<StagedRows::Encoded> staged;
  FittedTable quarantine;
};

struct HandedFiles {
  std::string folder;  // The table's.
  Shape shape;
  std::vector<DataFile> files;
};

int64_t RowsIn(const std::vector<DataFile>& files) {
  int64_t rows = 0;
  for (const DataFile& file : files) rows += file.rows;
  return rows;
}

Batch OneColumn(const Field& field, const ArrayPtr& values) {
  return arrow::RecordBatch::Make(LayoutOf(std::span(&field, 1)), values->length(), {values});
}

bool KeepsRows(const PlannedTable& child) { return child.table().exists() && !child.empties(); }

bool HasEffect(const Step& step) {
  return step.empties || !step.added.empty() || !step.removed.files.empty() || !step.superseded.files.empty() ||
         !step.reshaping.put.empty() || !step.reshaping.dropped.empty();
}

// The children of a block's records are all in that block.
Batch ChildrenOf(const std::unordered_set<std::string>& roots, const Batch& children, size_t root_id) {
  std::vector<int64_t> kept;
  for (int64_t row = 0; row < children->num_rows(); ++row) {
    if (roots.contains(OrderedBytes(ValueAt(ValuesAt(*children, root_id), row)))) kept.push_back(row);
  }
  return TakeRows(children, kept);
}

}  // namespace

FamilyLoad::FamilyLoad(Lakehouse& lake, LoadPlan plan, std::string load_id)
    : lake_(lake), plan_(std::move(plan)), load_id_(std::move(load_id)) {
  for (const TablePlan& table : plan_.tables) tables_.emplace_back(lake.Open(table.name), plan_, table);
  for (PlannedTable& table : tables_) {
    table.Prepare();
    lanes_.push_back({plan_.staged || table.planned().columns.empty() ? nullptr : OpenWriter(table, written_)});
  }
}

std::unique_ptr<DataWriter> FamilyLoad::OpenWriter(const PlannedTable& table, Litter& litter) const {
  constexpr int64_t kHeldByAll = int64_t{128} << 20U;
  return std::make_unique<DataWriter>(
      table.table(), table.shape(), litter,
      DataWriter::Options{.most_held_bytes = kHeldByAll / std::max<int64_t>(std::ssize(tables_), 2)});
}

std::unique_ptr<EncodedBlock> FamilyLoad::Encode(FittedBlock block) const {
  auto encoded = std::make_unique<FamilyBlock>();
  for (size_t i = 0; i < tables_.size(); ++i) {
    const Batch rows = block.tables[i].rows == 0 ? nullptr : tables_[i].Arrange(block.tables[i]);
    if (plan_.staged) {
      encoded->staged.push_back(rows ? StagedRows::Encode(*rows) : StagedRows::Encoded());
    } else {
      encoded->rows.push_back(rows);
    }
  }
  // A replayed record that still does not fit is in quarantine already.
  if (!plan_.job.is_replay) encoded->quarantine = std::move(block.quarantine);
  return encoded;
}

void FamilyLoad::Write(const EncodedBlock& block) {
  const auto& encoded = static_cast<const FamilyBlock&>(block);
  if (plan_.staged) staged_.Add(encoded.staged);
  for (size_t i = 0; i < encoded.rows.size(); ++i) {
    if (encoded.rows[i]) lanes_[i].writer->Write(encoded.rows[i]);
  }
  if (encoded.quarantine.rows > 0) WriteQuarantined(encoded.quarantine);
}

void FamilyLoad::WriteQuarantined(const FittedTable& rows) {
  if (!quarantine_) {
    LakeTable& table = lake_.Open(QuarantineOf(plan_.tables[0].name)).Refresh();
    TablePlan planned{.path = {std::string(kItem)}, .name = table.name()};
    for (const Column& column : QuarantineColumns()) planned.columns.push_back({.column = column});
    // As the child of a table that is appended to.
    quarantine_plan_ = {.tables = {{.existing = lade::Table()}, planned}, .is_final = true};
    quarantine_.emplace(table, quarantine_plan_, quarantine_plan_.tables[1]).Prepare();
    quarantine_lane_.writer = OpenWriter(*quarantine_, written_);
  }
  quarantine_lane_.writer->Write(quarantine_->Arrange(rows));
}

void FamilyLoad::FinishWriting() {
  const auto finish = [](Lane& lane) {
    if (lane.writer) std::ranges::move(std::exchange(lane.writer, nullptr)->Finish(), std::back_inserter(lane.files));
  };
  std::ranges::for_each(lanes_, finish);
  finish(quarantine_lane_);
}

std::string FamilyLoad::HandOver() {
  FinishWriting();
  std::vector<HandedFiles> parcel(tables_.size());
  for (size_t i = 0; i < tables_.size(); ++i) {
    if (!lanes_[i].files.empty())
      parcel[i] = {tables_[i].table().table().folder(), tables_[i].shape(), lanes_[i].files};
  }
  KeepFiles();
  return Pack(parcel);
}

void FamilyLoad::Adopt(const std::string& parcel) {
  const auto handed = Unpack<std::vector<HandedFiles>>(parcel);
  for (size_t i = 0; i < tables_.size(); ++i) {
    if (handed.at(i).files.empty()) continue;
    Table& table = tables_[i].table().table();
    if (handed[i].folder != table.folder() || handed[i].shape != tables_[i].shape()) {
      throw Error(tables_[i].table().place(), "another writer changed it while executors wrote its files",
                  "run it again", ErrorKind::kConflict);
    }
    for (const DataFile& file : handed[i].files) written_.Add(table.store(), lanes_[i].files.emplace_back(file).key);
  }
}

// Gives the files for each table.
std::vector<std::vector<DataFile>> FamilyLoad::WriteWinners(const Verdict& verdict, UpdatedRows& updated) {
  std::vector<std::unique_ptr<DataWriter>> writers;
  writers.reserve(tables_.size());
  for (const PlannedTable& table : tables_) writers.push_back(OpenWriter(table, derived_));
  for (size_t block = 0; block < staged_.blocks(); ++block) {
    ThrowIfInterrupted();
    const Batch rows = staged_.Read(block, 0);
    const std::optional<size_t> id = tables_.size() > 1 ? tables_[0].PlaceOf(Role::kId) : std::nullopt;
    std::vector<int64_t> inserted;
    std::unordered_set<std::string> winners;
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      const auto number = static_cast<size_t>(staged_.FirstRowOf(block) + row);
      if (verdict.wins[number] && !verdict.updates[number]) inserted.push_back(row);
      if (verdict.wins[number] && id) winners.insert(OrderedBytes(ValueAt(ValuesAt(*rows, *id), row)));
    }
    const Batch stored = tables_[0].Stored(rows);
    writers[0]->Write(std::ssize(inserted) == rows->num_rows() ? stored : TakeRows(stored, inserted));
    for (size_t i = 1; i < tables_.size(); ++i) {
      const Batch child = staged_.Read(block, i);
      if (child) writers[i]->Write(ChildrenOf(winners, child, *tables_[i].PlaceOf(Role::kRootId)));
    }
  }
  updated.Drain([&](const Batch& rows) { writers[0]->Write(rows); });
  std::vector<std::vector<DataFile>> files;
  files.reserve(writers.size());
  for (const auto& writer : writers) files.push_back(writer->Finish());
  return files;
}

std::unique_ptr<DataWriter> FamilyLoad::OpenKeyFiles(const Field& field) {
  return std::make_unique<DataWriter>(tables_[0].table(), Shape{{field}}, derived_,
                                      DataWriter::Options{.folder = tables_[0].table().own_folder()});
}

Step FamilyLoad::QuarantineStep(const Verdict& verdict) {
  Step step{.table = QuarantineOf(plan_.tables[0].name), .added = quarantine_lane_.files};
  step.shape = quarantine_ ? quarantine_->shape() : lake_.Open(step.table).snapshot().shape;
  const auto list = [&](const std::vector<Value>& ids) {
    if (ids.empty()) return KeyFiles();
    RefuseRemovals(lake_.Open(step.table));
    const Field& field = step.shape.fields[PlaceOf(step.shape, names::kId)];
    const std::unique_ptr<DataWriter> writer = OpenKeyFiles(field);
    writer->Write(OneColumn(field, ArrayOf(ids, field.type)));
    return KeyFiles{field, writer->Finish()};
  };
  step.removed = list(verdict.replayed);
  step.superseded = list(verdict.superseded);
  return step;
}

Verdict FamilyLoad::JudgeAgainst(Revision& stored) {
  LakeTable& table = lake_.Open(QuarantineOf(plan_.tables[0].name)).Refresh();
  prepared_.has_quarantine = quarantine_ || table.exists();
  Revision quarantine(table, quarantine_ ? quarantine_->shape() : table.snapshot().shape, false, derived_);
  quarantine.Adopt(quarantine_lane_.files, quarantine.shape());
  return Judge({plan_, tables_[0], staged_, load_id_, stored, prepared_.has_quarantine ? &quarantine : nullptr});
}

// Gives the ids of the rows that it takes out, if they may have children.
KeyFiles FamilyLoad::RewriteStored(Revision& stored, UpdatedRows& updated) {
  const Field* id = FieldNamed(stored.shape(), names::kId);
  KeyFiles gone;
  std::unique_ptr<DataWriter> ids;
  if (id != nullptr && std::any_of(tables_.begin() + 1, tables_.end(), KeepsRows)) {
    gone.field = {.id = 1, .name = std::string(names::kRootId), .type = id->type};
    ids = OpenKeyFiles(gone.field);
  }
  std::mutex mutex;
  const auto edit = [&](const Batch& rows, std::span<const Revision::Mark> marks) {
    updated.Add(rows, marks);
    if (ids) {
      std::vector<int64_t> marked;
      std::ranges::transform(marks, std::back_inserter(marked), &Revision::Mark::row);
      const std::scoped_lock lock(mutex);
      ids->Write(TakeRows(OneColumn(gone.field, rows->GetColumnByName(id->name)), marked));
    }
    return Revision::Drop(rows, marks);
  };
  const Operation adds = plan_.job.mode == Mode::kMerge ? Operation::kMerge : Operation::kAppend;
  prepared_.change = stored.Finish(tables_[0].empties() ? Operation::kReplace : adds, edit);
  if (ids) gone.files = ids->Finish();
  return gone;
}

void FamilyLoad::Prepare() {
  derived_.Discard();
  const PlannedTable& root = tables_[0];
  prepared_ = {.version = root.table().snapshot().version, .results = std::vector<TableResult>(tables_.size())};
  std::vector<std::vector<DataFile>> files(tables_.size());
  if (!root.shape().fields.empty()) {
    Revision stored(root.table(), root.shape(), root.empties(), derived_);
    stored.StopAtInterrupts();
    const Verdict verdict = JudgeAgainst(stored);
    UpdatedRows updated(root, staged_);
    const KeyFiles gone = RewriteStored(stored, updated);
    files = WriteWinners(verdict, updated);
    if (!plan_.staged) std::ranges::transform(lanes_, files.begin(), &Lane::files);
    std::ranges::copy(files[0], std::back_inserter(prepared_.change.added));
    for (size_t i = 1; i < tables_.size(); ++i) {
      const PlannedTable& child = tables_[i];
      prepared_.steps.push_back({child.table().name(), child.shape(), child.reshaping(), child.empties(), files[i],
                                 KeepsRows(child) ? gone : KeyFiles()});
    }
    prepared_.steps.push_back(QuarantineStep(verdict));
    std::erase_if(prepared_.steps, std::not_fn(HasEffect));
    prepared_.results[0] = verdict.counts;
  }
  for (size_t i = 0; i < tables_.size(); ++i) {
    prepared_.results[i].name = plan_.tables[i].name;
    prepared_.results[i].mode = plan_.job.mode;
    prepared_.results[i].rows = RowsIn(files[i]);
  }
}

void FamilyLoad::KeepFiles() {
  written_.Keep();
  derived_.Keep();
}

}  // namespace lade::lake

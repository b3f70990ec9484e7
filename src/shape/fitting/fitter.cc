#include "shape/fitting/fitter.h"

#include <arrow/compute/api_vector.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <numeric>

#include "base/text.h"
#include "formats/arena.h"
#include "model/names.h"
#include "model/value_text.h"
#include "shape/fitting/array_builders.h"
#include "shape/fitting/key_hash.h"

namespace lade {
namespace {

// Their product is 2^62.
constexpr uint64_t kMostSplits = uint64_t{1} << 19U;
constexpr uint64_t kMostBlocksInSplit = uint64_t{1} << 22U;
constexpr uint64_t kMostRecordsInBlock = uint64_t{1} << 21U;

template <typename T, typename ValueOf>
TypedArray Generate(Kind kind, size_t rows, const ValueOf& value_of) {
  FixedBuilder<T> out(rows);
  for (size_t row = 0; row < rows; ++row) out[row] = static_cast<T>(value_of(row));
  return out.Finish(Type::Of(kind));
}

bool HoldsValue(const BlockColumn& column) {
  if (column.typed.array) return column.typed.array->null_count() < column.typed.array->length();
  return std::ranges::any_of(column.cells, &Cell::HasValue);
}

bool IsAbsent(const BlockColumn* column, size_t row) {
  return column == nullptr || (!column->typed.array && column->cells[row].kind == CellKind::kAbsent);
}

void CheckText(const TypedArray& fitted, const ColumnPlan& plan, const Capabilities& target,
               std::vector<Misfit>& misfits) {
  if (target.text_checks.empty() || fitted.type.kind != Kind::kText) return;
  const auto check = target.text_checks.find(FoldName(plan.column.name));
  const auto& texts = static_cast<const arrow::StringArray&>(*fitted.array);
  for (int64_t row = 0; check != target.text_checks.end() && row < texts.length(); ++row) {
    const std::string problem = texts.IsValid(row) ? check->second(texts.GetView(row)) : "";
    if (problem.empty()) continue;
    misfits.push_back(MisfitOf(static_cast<size_t>(row), texts.GetView(row), plan, problem));
  }
}

}  // namespace

class Fitter::Work {
 public:
  Work(const Fitter& fitter, const RecordBlock& block, size_t index)
      : fitter_(fitter), plan_(fitter.plan_), block_(block), index_(index) {
    // Every row of the block gets a serial number of its own, and then every broken record.
    for (const BlockTable& table : block.tables) first_serials_.push_back(first_serials_.back() + table.rows);
    for (const Fault& fault : block.faults) {
      if (!IsDeletion(fault.record)) reasons_.emplace(fault.record, fault.reason);
    }
    fitted_.tables.resize(plan_.tables.size());
  }

  FittedBlock Run() && {
    std::vector<std::pair<size_t, size_t>> matches;
    for (size_t i = 0; i < block_.tables.size(); ++i) {
      const auto planned = fitter_.tables_.find(block_.tables[i].path);
      if (planned != fitter_.tables_.end()) {
        FitTable(i, planned->second);
        matches.emplace_back(i, planned->second);
      } else if (!IsLeftOut(block_.tables[i].path, block_.tables[i].rows > 0)) {
        throw PlanOutdated();
      }
    }
    std::erase_if(reasons_, [&](const auto& entry) { return IsFiltered(entry.first); });
    RefuseNullsInRequiredColumns();
    if (!reasons_.empty() || !block_.broken.empty()) Quarantine();
    if (!reasons_.empty() || !block_.filtered.empty()) {
      for (const auto& [source, planned] : matches) DropUnloaded(block_.tables[source], fitted_.tables[planned]);
    }
    fitted_.filtered = block_.filtered_earlier;
    for (size_t record = 0; record < block_.filtered.size(); ++record) fitted_.filtered += IsFiltered(record) ? 1 : 0;
    return std::move(fitted_);
  }

 private:
  bool FailsCondition(size_t record) const { return !block_.filtered.empty() && block_.filtered[record]; }

  // A row that an update takes out of the `where` condition leaves a merged table.
  bool IsDeletion(size_t record) const {
    if (block_.changes.empty() || plan_.job.mode != Mode::kMerge) return false;
    const Change change = block_.changes[record];
    return change == Change::kDelete || (change == Change::kUpdate && FailsCondition(record));
  }

  // A delete has too few values to judge by the condition.
  bool IsFiltered(size_t record) const {
    return FailsCondition(record) && !IsDeletion(record) &&
           (block_.changes.empty() || block_.changes[record] < Change::kDelete);
  }

  bool IsLeftOut(const Path& path, bool holds_value) const {
    return plan_.ignored.contains(path) || (!holds_value && plan_.vacant.contains(path));
  }

  // For each planned column, the block's column that feeds it.
  std::vector<const BlockColumn*> MatchColumns(const BlockTable& table, const TablePlan& plan) const {
    std::vector<const BlockColumn*> sources(plan.columns.size());
    for (const BlockColumn& column : table.columns) {
      if (const auto planned = fitter_.columns_.find(column.path); planned != fitter_.columns_.end()) {
        sources[planned->second] = &column;
      } else if (!IsLeftOut(column.path, HoldsValue(column))) {
        throw PlanOutdated();
      }
    }
    return sources;
  }

  void FitTable(size_t source_index, size_t planned_index) {
    const BlockTable& table = block_.tables[source_index];
    const TablePlan& plan = plan_.tables[planned_index];
    const std::vector<const BlockColumn*> sources = MatchColumns(table, plan);
    FittedTable& out = fitted_.tables[planned_index];
    out.rows = static_cast<int64_t>(table.rows);
    out.columns.resize(plan.columns.size());
    for (size_t i = 0; i < plan.columns.size(); ++i) {
      if (plan.columns[i].role == Role::kData) out.columns[i] = FitData(table, sources[i], plan.columns[i]);
    }
    if (planned_index == 0) root_sources_ = sources;
    if (fatal_) Refuse(fatal_->row, fatal_->reason);
    for (size_t i = 0; i < plan.columns.size(); ++i) {
      if (plan.columns[i].role != Role::kData) out.columns[i] = MakeOwn(source_index, plan.columns[i]);
    }
  }

  TypedArray FitData(const BlockTable& table, const BlockColumn* source, const ColumnPlan& plan) {
    const bool are_keys = block_.format == kKeysToDelete;
    for (size_t row = 0; plan.absence_matters && !are_keys && row < table.rows; ++row) {
      if (IsAbsent(source, row)) throw PlanOutdated();
    }
    std::vector<Misfit> misfits;
    TypedArray fitted = source == nullptr
                            ? AllNull(plan.column.type, table.rows)
                            : ConvertColumn(*source, plan, are_keys ? fitter_.final_rules_ : fitter_.rules_, misfits);
    if (source != nullptr) KeepNested(source->typed, plan, fitted);
    if (table.path.empty()) CheckText(fitted, plan, fitter_.rules_.target, misfits);
    for (const Misfit& misfit : misfits) {
      const std::string where = table.path.empty() ? "" : Display(table.path) + ", ";
      const size_t record = table.RecordOf(misfit.row);
      if (IsDeletion(record) && !plan.null_is_misfit) continue;
      if (misfit.is_fatal && !fatal_ && !IsFiltered(record)) fatal_ = {record, where + misfit.reason};
      reasons_.emplace(record, where + misfit.reason);
    }
    for (size_t row = 0; plan.null_is_misfit && fitted.array->null_count() > 0 && row < table.rows; ++row) {
      if (fitted.array->IsValid(static_cast<int64_t>(row))) continue;
      const char* role = plan.column.name == names::kVersion ? "the table's version" : "part of the key";
      reasons_.emplace(table.RecordOf(row), fmt::format("column {}: it is {}, and is NULL", plan.column.name, role));
    }
    return fitted;
  }

  [[noreturn]] void Refuse(size_t record, std::string reason) const {
    std::vector<std::string> key;
    for (const size_t column : plan_.keys) {
      const TypedArray& values = fitted_.tables[0].columns[column];
      const auto row = static_cast<int64_t>(record);
      if (plan_.job.mode != Mode::kMerge || values.array->IsNull(row)) continue;
      key.push_back(plan_.tables[0].columns[column].column.name + " = " + TextOf(values, row));
    }
    if (!key.empty()) reason += fmt::format(", in the row with {}", fmt::join(key, ", "));
    throw Error(block_.Place(block_.row_numbers[record]), reason,
                "replace the value in a calculated field or a transform, or declare the column as text");
  }

  void KeepNested(const TypedArray& source, const ColumnPlan& plan, TypedArray& fitted) const {
    const bool is_wanted = fitter_.rules_.target.holds_nested && plan.survey.nested.value_or(nullptr);
    if (is_wanted && (!source.nested || !source.nested->type()->Equals(*plan.survey.nested))) throw PlanOutdated();
    fitted.nested = is_wanted ? source.nested : nullptr;
  }

  // The load's mark, then the block and the serial number: unique without any coordination.
  Digest IdOf(size_t serial) const {
    Digest id = fitter_.id_seed_;
    const uint64_t tail = __builtin_bswap64(SerialInLoad(serial));
    std::memcpy(id.data() + sizeof tail, &tail, sizeof tail);
    return id;
  }

  uint64_t SerialInLoad(size_t serial) const { return (uint64_t{index_} << 32U) | serial; }

  // The rows of splits come after any others. Only broken records, which have no key, can then share a number.
  uint64_t OrderOf(size_t serial) const {
    const std::optional<size_t>& split = fitter_.stamp_.split;
    if (!split) return SerialInLoad(serial);
    const uint64_t block = ((kMostSplits + *split) * kMostBlocksInSplit) + index_;
    return (block * kMostRecordsInBlock) + std::min<uint64_t>(serial, kMostRecordsInBlock - 1);
  }

  TypedArray KeyHashes() const {
    std::vector<KeyColumn> keys;
    keys.reserve(plan_.keys.size());
    for (const size_t key : plan_.keys) keys.push_back({&fitted_.tables[0].columns[key], root_sources_[key]});
    return keys.empty() ? AllNull(Type::Of(Kind::kUuid), block_.records()) : HashKeys(keys, block_.records());
  }

  TypedArray MakeOwn(size_t source_index, const ColumnPlan& plan) const {
    const BlockTable& table = block_.tables[source_index];
    const size_t rows = table.rows;
    const auto ids = [&](const auto& serial_of) {
      return Generate<Digest>(Kind::kUuid, rows, [&](size_t row) { return IdOf(serial_of(row)); });
    };
    const auto numbers = [&](const auto& value_of) { return Generate<int64_t>(plan.column.type.kind, rows, value_of); };
    const auto flags = [&](const auto& value_of) { return Generate<uint8_t>(Kind::kBoolean, rows, value_of); };
    switch (plan.role) {
      case Role::kLoadId: return RepeatString(fitter_.stamp_.id, rows);
      case Role::kIngestedAt: return numbers([&](size_t) { return fitter_.stamp_.started_micros; });
      case Role::kSourceFile: return RepeatString(block_.file, rows);
      case Role::kRowNumber: return numbers([&](size_t row) { return block_.row_numbers[table.RecordOf(row)]; });
      case Role::kId: return ids([&](size_t row) { return first_serials_[source_index] + row; });
      case Role::kParentId:
        return ids([&](size_t row) { return first_serials_[table.parent] + table.parent_rows[row]; });
      case Role::kRootId: return ids([&](size_t row) { return table.records[row]; });
      case Role::kListIndex: return numbers([&](size_t row) { return table.list_indexes[row]; });
      case Role::kOrder: return numbers([&](size_t row) { return OrderOf(row); });
      case Role::kKeyHash: return KeyHashes();
      case Role::kIsDeletion: return flags([&](size_t row) { return IsDeletion(row) || IsTrue(plan.subject, row); });
      case Role::kIsAbsent: return flags([&](size_t row) { return IsAbsent(root_sources_[plan.subject], row); });
      case Role::kReplayYields: return flags([&](size_t row) { return !block_.replayed[row].has_key; });
      default:
        return Generate<Digest>(Kind::kUuid, rows,
                                [&](size_t row) { return ReadUuid(block_.replayed[row].id).value_or(Digest{}); });
    }
  }

  bool IsTrue(size_t column, size_t row) const {
    if (column == kNoSubject) return false;
    const TypedArray& values = fitted_.tables[0].columns[column];
    const auto index = static_cast<int64_t>(row);
    if (values.array->IsNull(index)) return false;
    if (values.type.kind == Kind::kBoolean) return static_cast<const arrow::BooleanArray&>(*values.array).Value(index);
    return ReadTruth(TextOf(values, index)).value_or(false);
  }

  // The target would refuse these too, but could not say where in the source they are.
  void RefuseNullsInRequiredColumns() const {
    const TablePlan& root = plan_.tables[0];
    if (plan_.staged || !root.existing || root.existing->has_triggers) return;
    for (size_t i = 0; i < root.columns.size(); ++i) {
      const arrow::Array& values = *fitted_.tables[0].columns[i].array;
      for (size_t row = 0; !root.columns[i].column.nullable && values.null_count() > 0 && row < block_.records();
           ++row) {
        if (values.IsValid(static_cast<int64_t>(row)) || reasons_.contains(row) || IsFiltered(row)) continue;
        throw Error(fmt::format("{}, column {}", block_.Place(block_.row_numbers[row]), root.columns[i].column.name),
                    fmt::format("there is no value, and the column is NOT NULL in {}", root.name.ToString()),
                    "fill it in, or drop the constraint");
      }
    }
  }

  void Quarantine() {
    struct Entry {
      BrokenRecord record;
      size_t serial;
    };
    std::vector<Entry> entries;
    entries.reserve(reasons_.size() + block_.broken.size());
    for (auto& [record, reason] : reasons_) {
      entries.push_back({{block_.row_numbers[record], block_.raw(block_, record), reason}, record});
    }
    for (const BrokenRecord& record : block_.broken)
      entries.push_back({record, first_serials_.back() + entries.size()});
    std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return entry.record.row_number; });
    fitted_.first_fault = {entries[0].record.reason, block_.Place(entries[0].record.row_number)};

    const size_t rows = entries.size();
    const TypedArray all_hashes = KeyHashes();
    const auto& hashes_in = static_cast<const arrow::FixedSizeBinaryArray&>(*all_hashes.array);
    FixedBuilder<Digest> hashes(rows);
    std::vector<Cell> raws;
    std::vector<Cell> reasons;
    for (size_t row = 0; row < rows; ++row) {
      std::ranges::replace(entries[row].record.reason, '\0', ' ');
      raws.push_back(Cell::Of(CellKind::kJson, entries[row].record.raw));
      reasons.push_back(Cell::Of(CellKind::kText, entries[row].record.reason));
      const auto serial = static_cast<int64_t>(entries[row].serial);
      if (serial < hashes_in.length() && hashes_in.IsValid(serial)) {
        std::memcpy(hashes[row].data(), hashes_in.GetValue(serial), sizeof(Digest));
      } else {
        hashes.SetNull(row);
      }
    }
    fitted_.quarantine = {
        static_cast<int64_t>(rows),
        {StringsFrom(raws, Type::Of(Kind::kJson)), StringsFrom(reasons, Type::Of(Kind::kText)),
         RepeatString(fitter_.stamp_.id, rows),
         Generate<int64_t>(Kind::kInstant, rows, [&](size_t) { return fitter_.stamp_.started_micros; }),
         RepeatString(block_.file, rows),
         Generate<int64_t>(Kind::kInt64, rows, [&](size_t row) { return entries[row].record.row_number; }),
         RepeatString(block_.format.name, rows), RepeatString(block_.source_table, rows),
         Generate<Digest>(Kind::kUuid, rows, [&](size_t row) { return IdOf(entries[row].serial); }),
         Generate<int64_t>(Kind::kInt64, rows, [&](size_t row) { return OrderOf(entries[row].serial); }),
         hashes.Finish(Type::Of(Kind::kUuid)), AllNull(Type::Of(Kind::kText), rows)}};
  }

  void DropUnloaded(const BlockTable& table, FittedTable& fitted) const {
    std::vector<int32_t> kept;
    for (size_t row = 0; row < table.rows; ++row) {
      const size_t record = table.RecordOf(row);
      if (!IsFiltered(record) && !reasons_.contains(record)) kept.push_back(static_cast<int32_t>(row));
    }
    fitted.rows = std::ssize(kept);
    const arrow::Int32Array indexes(fitted.rows, arrow::Buffer::Wrap(kept));
    for (TypedArray& column : fitted.columns) {
      for (std::shared_ptr<arrow::Array>* array : {&column.array, &column.nested}) {
        if (*array) *array = kept.empty() ? (*array)->Slice(0, 0) : Unwrap(arrow::compute::Take(**array, indexes));
      }
    }
  }

  const Fitter& fitter_;
  const LoadPlan& plan_;
  const RecordBlock& block_;
  size_t index_;
  std::vector<size_t> first_serials_ = {0};
  std::vector<const BlockColumn*> root_sources_;
  std::map<size_t, std::string> reasons_;  // By record; the first reason stands.
  std::optional<Misfit> fatal_;            // Its row is a record's.
  FittedBlock fitted_;
};

LoadStamp LoadStamp::Now(std::string id) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {std::move(id), std::chrono::floor<std::chrono::microseconds>(now).count()};
}

Fitter::Fitter(const LoadPlan& plan, const Capabilities& target, LoadStamp stamp)
    : plan_(plan),
      rules_{target, plan.job.spelling, plan.job.settings.truncate_timestamps.value_or(false), plan.is_final},
      final_rules_{target, {}, false, true},
      stamp_(std::move(stamp)),
      id_seed_(HashOf(stamp_.id + plan.tables[0].name.ToString())) {
  const size_t mark = stamp_.split ? *stamp_.split + 1 : 0;
  for (size_t i = 0; i < 3; ++i) id_seed_[7 - i] ^= static_cast<uint8_t>(mark >> (8 * i));
  for (size_t t = 0; t < plan.tables.size(); ++t) {
    const std::vector<ColumnPlan>& columns = plan.tables[t].columns;
    if (t == 0 || !columns.empty()) tables_[plan.tables[t].path] = t;
    for (size_t c = 0; c < columns.size(); ++c) {
      if (columns[c].role == Role::kData) columns_[columns[c].survey.path] = c;
    }
  }
}

FittedBlock Fitter::Fit(const RecordBlock& block, size_t index) const {
  if (stamp_.split &&
      (*stamp_.split >= kMostSplits || index >= kMostBlocksInSplit || block.records() >= kMostRecordsInBlock)) {
    throw Error(block.file, "it is past the limit of 524,288 splits in a table, or of 2 TiB in a split",
                "divide the rows otherwise");
  }
  return Work(*this, block, index).Run();
}

}  // namespace lade

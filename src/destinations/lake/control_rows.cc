#include "destinations/lake/control_rows.h"

#include <arrow/record_batch.h>

#include "base/arrow_status.h"
#include "destinations/lake/data_writer.h"
#include "destinations/lake/follower.h"
#include "destinations/lake/layout.h"
#include "destinations/sql/control_tables.h"
#include "sql/duckdb/duckdb_dialect.h"

namespace lade::lake {
namespace {

using ControlRow = std::map<std::string, Value>;

struct ControlChange {
  std::vector<ControlRow> added;
  std::vector<ControlRow> removed;
  std::vector<std::string> key;  // By which rows are removed.
};

Batch BatchOf(const std::vector<ControlRow>& rows, const std::vector<Field>& fields) {
  arrow::ArrayVector columns;
  for (const Field& field : fields) {
    std::vector<Value> values;
    for (const ControlRow& row : rows) {
      const auto value = row.find(field.name);
      values.push_back(field.name == "format_version" ? Value(ControlTables::kFormatVersion) : Value());
      if (value != row.end()) values.back() = value->second;
    }
    columns.push_back(Conform(ArrayOf(values, field.type), field, Match::kName));
  }
  return arrow::RecordBatch::Make(LayoutOf(fields), std::ssize(rows), std::move(columns));
}

void Apply(Lakehouse& lake, std::string_view name, const Intent& intent, const ControlChange& change) {
  // Each load adds a small file, and nobody would think of compacting these tables.
  constexpr int64_t kStepsBetweenCompactions = 32;
  LakeTable& table = lake.Open({intent.control_schema, std::string(name)});
  if (change.added.empty() && change.removed.empty() && table.Refresh().exists()) return;
  Reshaping columns;
  for (const Column& column : ControlTables::ColumnsOf(name, duck::DuckDbDialect({}))) {
    columns.put.push_back(FieldFor(column, lake.format()));
  }
  Follow(table, intent, [&](Litter& litter) {
    const Shape shape = PrepareShape(table, table.exists() ? Reshaping() : columns);
    Revision revision(table, shape, false, litter);
    std::vector<Field> key;
    key.reserve(change.key.size());
    for (const std::string& column : change.key) key.push_back(shape.fields[PlaceOf(shape, column)]);
    Batch removed = BatchOf(change.removed, key);
    MarkMatches(revision, [&] { return std::exchange(removed, nullptr); }, std::ssize(change.removed), Revision::kDrop);
    if ((table.note().steps + 1) % kStepsBetweenCompactions == 0) revision.Compact();
    Change made = revision.Finish(Operation::kAppend);
    DataWriter writer(table, shape, litter);
    writer.Write(BatchOf(change.added, shape.fields));
    std::ranges::move(writer.Finish(), std::back_inserter(made.added));
    return made;
  });
}

ControlChange VersionRows(Lakehouse& lake, const Intent& intent, const std::string& table, const Value& now) {
  if (intent.record.empty()) return {};
  ControlRow row = {
      {"table_name", table},          {"version", intent.schema_version}, {"changes", intent.schema_changes},
      {"schema_json", intent.record}, {"load_id", intent.load_id},        {"created_at", now}};
  if (!intent.schema_changes.empty()) return {.added = {row}};
  // Keys and source types are remembered, but are no change of shape: the last version is written again.
  ReadControlRows(lake, {intent.control_schema, std::string(ControlTables::kVersions)},
                  {"table_name", "version", "changes", "load_id", "created_at"}, [&](const std::vector<Value>& last) {
                    if (last[0] != Value(table) || last[1] != Value(intent.schema_version)) return;
                    row["changes"] = last[2];
                    row["load_id"] = last[3];
                    row["created_at"] = last[4];
                  });
  return {{row}, {row}, {"table_name", "version"}};
}

}  // namespace

void CheckControlTables(Lakehouse& lake, const std::string& schema) {
  for (const std::string_view name : {ControlTables::kVersions, ControlTables::kLoads, ControlTables::kState}) {
    const LakeTable& table = lake.Open({schema, std::string(name)}).Refresh();
    const Snapshot& snapshot = table.snapshot();
    if (const std::string why = snapshot.cannot_write.empty() ? snapshot.cannot_remove : snapshot.cannot_write;
        !why.empty()) {
      throw Error(table.place(), "Lade keeps its own records there, and cannot write them, since " + why,
                  "undo that, or give another controlSchema");
    }
  }
}

void WriteControlRows(Lakehouse& lake, const Intent& intent) {
  const std::string table = NameWithin(intent.control_schema, intent.root);
  const Value now = intent.micros;
  Apply(lake, ControlTables::kVersions, intent, VersionRows(lake, intent, table, now));

  ControlChange receipts;
  for (const Intent::Receipt& receipt : intent.receipts) {
    receipts.added.push_back({{"load_id", intent.load_id},
                              {"run_id", intent.run_id},
                              {"pipeline", intent.pipeline},
                              {"table_name", NameWithin(intent.control_schema, receipt.table)},
                              {"row_count", receipt.rows},
                              {"loaded_at", now},
                              {"mode", receipt.mode},
                              {"quarantined_count", receipt.quarantined},
                              {"run_finished", intent.finishes_run}});
  }
  Apply(lake, ControlTables::kLoads, intent, receipts);

  ControlChange state{.key = {"pipeline", "table_name", "entry_key"}};
  for (const Intent::Entry& entry : intent.entries) {
    state.removed.push_back({{"pipeline", entry.owner},
                             {"table_name", table},
                             {"entry_key", entry.key},
                             {"entry_value", entry.value},
                             {"updated_at", now}});
    if (!entry.is_removal) state.added.push_back(state.removed.back());
  }
  Apply(lake, ControlTables::kState, intent, state);
}

void ReadControlRows(Lakehouse& lake, const TableName& table, const std::vector<std::string>& columns,
                     const std::function<void(const std::vector<Value>&)>& take) {
  LakeTable& stored = lake.Open(table).Refresh();
  if (!stored.exists()) return;
  const BatchStream scan = ScanTable(stored, columns);
  std::vector<Value> values(columns.size());
  while (const Batch rows = scan()) {
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      for (size_t i = 0; i < values.size(); ++i) values[i] = ValueAt(ValuesAt(*rows, i), row);
      take(values);
    }
  }
}

}  // namespace lade::lake

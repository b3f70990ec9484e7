#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/pipeline.h"
#include "model/record_block.h"
#include "model/schema_record.h"
#include "model/survey.h"
#include "model/table.h"

namespace lade {

// Stored rows that a load removes, with their children, before it writes its own. Bounds are spelled as by AppendText.
struct Removal {
  std::string column;
  std::optional<std::string> from;   // Inclusive.
  std::optional<std::string> until;  // Exclusive.
  std::optional<std::string> equals;
};

// One table to load, with every setting resolved.
struct TableJob {
  TableName table;
  Mode mode = Mode::kAppend;
  TableSettings settings;
  Mapping mapping;
  SpellingSettings spelling;
  bool is_replay = false;
  bool replays_results = false;  // The quarantined records are a transform's result rather than the source's.
  bool full_refresh = false;
  bool keys_are_discovered = false;  // They follow the source's primary key, even if it has none.
  bool mode_is_implied = false;
  std::vector<Removal> removals;  // By the source's names for their columns.

  // Whether the rows that the table holds now all go.
  bool Empties() const { return mode == Mode::kReplace || full_refresh; }
};

// A table and its children, as the target has them now.
struct TableFamily {
  TableName name;  // With its schema, and as the target spells it.
  std::optional<SchemaRecord> record;
  int64_t version = 0;
  std::map<std::string, Table> tables;  // Those of the family that exist, by name.
  std::vector<std::string> neighbours;  // Other names in the schema that a child table could collide with.
  std::string cannot_create;            // Why no table can be created there, if so.
  bool is_empty = false;                // Found only for a merge, or if it is write-only.
  bool is_write_only = false;           // The target shows no table, and its position holds all the same.
  bool takes_documents = false;         // It has no columns, so JSON values stay as spelled, and absent ones absent.
  // Columns recorded as holding only NULLs that someone has filled since, as (table, column).
  std::set<std::pair<std::string, std::string>> filled;

  const Table* Find(const std::string& table) const {
    const auto found = tables.find(table);
    return found == tables.end() ? nullptr : &found->second;
  }
};

enum class NumberStyle : std::uint8_t { kPoint, kComma, kUnsure };
enum class DateOrder : std::uint8_t { kUnsure, kDayFirst, kMonthFirst };

struct Spelling {
  NumberStyle numbers = NumberStyle::kPoint;
  DateOrder dates = DateOrder::kUnsure;
  bool point_is_doubtful = false;  // It may as well set thousands apart.
};

// Where a column's values come from.
enum class Role : std::uint8_t {
  kData,
  kLoadId,
  kIngestedAt,
  kSourceFile,
  kRowNumber,
  kId,
  kParentId,
  kRootId,
  kListIndex,
  // The rest exist only in a staging table.
  kOrder,
  kKeyHash,
  kIsDeletion,
  kIsAbsent,     // Whether the record lacks the column that `ColumnPlan::subject` names.
  kReplayId,     // Which quarantined record this is.
  kReplayYields  // Nothing kept track of its key, so it must not replace a stored row.
};

struct ColumnPlan {
  Role role = Role::kData;
  Column column;  // As it will be once the table is altered.

  ColumnSurvey survey;  // Of its source; `survey.path` says which that is.
  Spelling spelling;
  // The type that the survey suggests, if the column's was chosen from it. A value that would change it voids the plan.
  std::optional<Type> inferred;
  std::string cannot_widen;  // Why not, where a wider type would have let more values in.
  bool null_is_misfit = false;
  // A record without the column would differ from one with NULL in it, and no kIsAbsent column is there to say so.
  bool absence_matters = false;
  size_t subject = 0;

  bool IsStored() const { return role < Role::kOrder; }
};

struct ColumnChange {
  enum class Action : std::uint8_t { kAdd, kWiden, kRetype, kDrop };  // kRetype: it holds no value that must be kept.
  Action action = Action::kAdd;
  Column column;
};

struct TablePlan {
  Path path;
  TableName name;
  std::optional<Table> existing;
  std::vector<ColumnChange> changes;
  // Everything that is written, in the order of a batch's arrays. Empty for a child that this load does not mention.
  std::vector<ColumnPlan> columns;

  const ColumnPlan* Find(Role role) const;
  const ColumnPlan* Find(std::string_view column) const;
};

struct LoadPlan {
  TableJob job;
  std::vector<TablePlan> tables;  // The root first, and parents before their children.
  std::vector<size_t> keys;       // Into the root's columns.
  std::optional<size_t> cursor;   // Likewise. Among rows with one key and version, the highest wins; NULL is lowest.
  std::vector<Removal> removals;  // Each names a column that the root already has.
  bool staged = false;            // Rows go through staging tables rather than straight in.
  bool updates_in_place = false;
  std::set<Path> ignored;  // Columns and child tables that are left out.
  std::set<Path> vacant;   // Left out for as long as they hold no value.
  bool is_final = false;   // Made from a survey of all the input.

  SchemaRecord record;
  std::vector<std::string> changes;         // For the history; empty if the shape stays.
  std::vector<std::string> needs_approval;  // The changes that wait for it.
  std::vector<std::string> warnings;
};

// A block's rows, ready for the target.
struct FittedTable {
  int64_t rows = 0;
  std::vector<TypedArray> columns;
};

struct FittedBlock {
  std::vector<FittedTable> tables;  // As in the plan.
  FittedTable quarantine;           // As QuarantineColumns says.
  Located first_fault;              // Why the first quarantined record is, and where it was.
  int64_t filtered = 0;
};

std::vector<Column> QuarantineColumns();

}  // namespace lade

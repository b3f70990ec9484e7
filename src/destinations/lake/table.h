#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "io/store/object_store.h"
#include "model/type.h"

// What the lake protocol needs from a table format. The protocol writes and reads the Parquet files, and decides what
// each commit holds; a format keeps the metadata.
namespace lade::lake {

enum class Nesting : std::uint8_t { kNone, kStruct, kList, kMap };

struct Field {
  int id = 0;  // Unique in the table, at any depth. A format without ids makes them up from the fields' order.
  std::string name;
  Type type;  // As TableFormat::StoredAs gives them; kJson if the field is nested.
  bool required = false;
  Nesting nesting = Nesting::kNone;
  std::vector<Field> children;  // A struct's fields, a list's "element", or a map's "key" and "value".
  std::string name_in_files;    // Empty if that is `name`.
  std::string refusal;          // Why Lade can neither read nor write it, if so.
  bool is_one_byte = false;     // A kInt16 that the table holds in eight bits.

  bool operator==(const Field&) const = default;
};

struct Shape {
  std::vector<Field> fields;
  std::vector<int> partition_by;  // The ids of top-level fields, whose values are the partitions as they are.

  bool operator==(const Shape&) const = default;
};

// NULL or unknown; a boolean; an integer, days or microseconds; a float or double; a decimal's units at its field's
// scale; the bytes of text, binary or a UUID.
using Value = std::variant<std::monostate, bool, int64_t, double, __int128, std::string>;

// Bounds need not be values that occur, are never NaN, and come to a format already cut to a modest length.
struct ColumnStatistics {
  Value lower;
  Value upper;
  std::optional<int64_t> nulls;
};

struct DataFile {
  std::string key;  // In the table's store, from the store's root.
  int64_t bytes = 0;
  int64_t rows = -1;  // Deleted ones too; negative if unknown.
  // By field id. A file from before the partitioning changed may have other fields here, or none.
  std::map<int, Value> partition;
  std::map<int, ColumnStatistics> statistics;  // By the ids of top-level fields that are not nested.
  bool has_deletes = false;                    // Whether Table::DeletedRows may give any.
  std::shared_ptr<const void> entry;           // The format's own; it comes back when the file is removed.
};

// A table's newest version.
struct Snapshot {
  bool exists = false;
  int64_t version = -1;  // Differs after every commit.
  Shape shape;
  int last_field_id = 0;  // The highest that was ever used.
  std::string note;       // Of the last change that had one.
  // Each says why not, as a clause, or is empty. A table that cannot even be read makes Refresh throw instead.
  std::string cannot_write;
  std::string cannot_remove;  // Files, and so rows.
  std::string cannot_alter;   // The shape.
};

enum class Operation : std::uint8_t { kAppend, kReplace, kMerge, kCompact };

struct Change {
  Operation operation = Operation::kAppend;
  // As it is afterwards. New fields have ids past `last_field_id`, and so has one whose type changes other than by
  // WidensInPlace. Then, and when the partitioning changes, every earlier file is among the removed.
  Shape shape;
  std::vector<DataFile> added;
  std::vector<DataFile> removed;  // From Files().
  // JSON with the recent run ids and the positions: mostly a few kilobytes, but without a bound. It takes effect with
  // the commit, and must outlast other engines' commits, checkpoints, compactions and expiry. Empty keeps the last.
  std::string note;
  std::map<std::string, std::string> labels;  // For people who read the history, such as "lade.run-id".
};

enum class Outcome : std::uint8_t { kCommitted, kLostRace, kUnknown };

// One table, which need not exist. It serves one thread at a time, and reaches nothing before the first Refresh.
class Table {
 public:
  virtual ~Table() = default;

  virtual std::string Address() const = 0;  // For messages.
  virtual void Refresh() = 0;
  // These three are as of the last Refresh.
  virtual const Snapshot& snapshot() const = 0;
  virtual std::vector<DataFile> Files() = 0;
  // The positions, from 0 and ascending, of the rows that delete files or vectors take out of a file.
  virtual std::vector<int64_t> DeletedRows(const DataFile& file) = 0;

  // Called before files are written for a table that does not exist, for catalogs that only then give it a place.
  // Gives the shape with the ids to use. Until its first commit, the table still counts as not existing.
  virtual Shape Prepare(Shape shape) { return shape; }
  // These two work once the table exists or is prepared.
  virtual ObjectStore& store() = 0;
  virtual std::string folder() const = 0;  // Empty, or ends in `/`. The protocol keeps `_lade/` in it for itself.

  // Makes the next version, creating the table if need be, but only if nobody has committed since the last Refresh.
  // That must hold for a change with nothing but a note, too. It never retries on a newer version, and never deletes
  // data files. It throws only if the change is certainly not committed. The caller refreshes afterwards.
  virtual Outcome Commit(const Change& change) = 0;

  // The keys of all that is needed to read the versions which were the newest at any time since `since_millis`. With
  // `expires`, it may first take older versions out of the metadata.
  virtual std::set<std::string> KeptFiles(int64_t since_millis, bool expires) = 0;
  // Whether a vacuum may delete this key under folder(), if it is old and no kept version needs it.
  virtual bool IsSweepable(const std::string& key) const = 0;
};

struct FormatTraits {
  std::string name;                    // "Delta" or "Iceberg".
  std::string data_folder;             // Where in a table's folder data files go: empty, or "data/".
  std::string forbidden_in_names;      // Characters that no column's name may hold.
  bool files_hold_partitions = false;  // Whether partition columns are in the data files too.
  bool finds_columns_by_id = false;    // In data files that have ids; otherwise by name.
  bool holds_empty_partition = false;  // Whether it tells a partition of empty text from NULL.
  std::set<Kind> partition_kinds;
  bool lower_case_tables = false;  // Whether its catalog has no other names.
  bool chooses_places = false;     // Whether its catalog may put a new table elsewhere each time that it is asked.
};

// A table format, with the catalog or store in which its tables are.
class TableFormat {
 public:
  virtual ~TableFormat() = default;

  virtual const FormatTraits& traits() const = 0;
  // The type that holds such values: the same, a wider integer, or text. None has more than microseconds.
  virtual Type StoredAs(const Type& type) const = 0;
  virtual std::string TypeName(const Field& field) const = 0;  // As the format spells it.
  // Whether files written with one stored type may stay when the field takes the other. If not, they are rewritten.
  virtual bool WidensInPlace(const Type& from, const Type& to) const = 0;

  // Without a catalog the table is `folder`, a key in the target's store. In one it is `name`, and `folder` is only
  // the place to ask for when it is created. The format must outlive the table.
  virtual std::unique_ptr<Table> Open(const std::string& name, const std::string& folder) = 0;
  // The names of a catalog's tables, in the target's namespace. Nothing without a catalog.
  virtual std::optional<std::vector<std::string>> CatalogTables() { return std::nullopt; }
};

}  // namespace lade::lake

#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/cell.h"
#include "model/path.h"
#include "model/type.h"

namespace lade {

// An Arrow array laid out as ArrowTypeOf(type) says.
struct TypedArray {
  Type type;
  std::shared_ptr<arrow::Array> array;
  // The typed objects or lists that `array` spells as JSON, for targets that can hold them.
  std::shared_ptr<arrow::Array> nested;
};

// One column of a block: untyped cells from a text format, or an array from a source that has types.
struct BlockColumn {
  Path path;
  Path origin;  // Its path in the source; empty for a column that a rule adds.
  std::vector<Cell> cells;
  TypedArray typed;
  // Excluded, and read only because an expression names it. It never reaches a target or a message.
  bool hidden = false;
};

// The rows that a block's records give to one table.
struct BlockTable {
  Path path;  // Empty for the records themselves.
  size_t rows = 0;
  std::vector<BlockColumn> columns;

  // For a child table: which of the block's tables is above it, and where each row belongs.
  size_t parent = 0;
  std::vector<uint32_t> parent_rows;
  std::vector<uint32_t> records;
  std::vector<uint32_t> list_indexes;

  size_t RecordOf(size_t row) const { return path.empty() ? row : records[row]; }
};

// A record that could not be split into values.
struct BrokenRecord {
  int64_t row_number = 0;
  std::string raw;  // JSON: its text as a string, unless that is a valid object.
  std::string reason;
};

// Why a record cannot be loaded.
struct Fault {
  size_t record = 0;
  std::string reason;
};

// The quarantined record that a replayed one is.
struct ReplayOrigin {
  std::string id;  // A UUID's text.
  bool has_key = false;
};

enum class Change : std::uint8_t { kInsert, kUpdate, kDelete, kTruncate };

// What a block was read from, and what follows from that.
struct BlockFormat {
  std::string_view name;  // Quarantine tables store it.
  bool is_file = true;
  bool lists_columns = true;  // It names all its columns up front, as a header does.
  bool declares_types = false;

  bool operator==(const BlockFormat&) const = default;
};

inline constexpr BlockFormat kCsvBlock{.name = "csv"};
inline constexpr BlockFormat kXlsxBlock{.name = "xlsx"};
inline constexpr BlockFormat kJsonBlock{.name = "json", .lists_columns = false};
inline constexpr BlockFormat kParquetBlock{.name = "parquet", .declares_types = true};
inline constexpr BlockFormat kArrowBlock{.name = "arrow", .declares_types = true};
inline constexpr BlockFormat kDatabaseBlock{.name = "database", .is_file = false, .declares_types = true};
inline constexpr BlockFormat kTransformBlock{.name = "sql", .is_file = false};
// Only keys, which a merge is to remove.
inline constexpr BlockFormat kKeysToDelete{.name = "keys", .is_file = false};

// Consecutive records of one source table: the unit that is read, shaped and encoded on one thread.
struct RecordBlock {
  std::vector<BlockTable> tables = std::vector<BlockTable>(1);  // Parents come before their children.

  std::string source_table;
  std::string file;
  BlockFormat format;
  std::vector<int64_t> row_numbers;     // One for each record.
  std::string_view numbering = "line";  // What those numbers count: "line", "row" or "record".
  char delimiter = 0;                   // Of a CSV file.
  int64_t source_bytes = 0;             // How much of the source's stored size this block stands for.

  std::vector<BrokenRecord> broken;
  std::vector<Fault> faults;
  std::vector<bool> filtered;          // Records that a `where` leaves out; empty if none is.
  int64_t filtered_earlier = 0;        // Left out before a transform made this block.
  std::vector<ReplayOrigin> replayed;  // One for each record, in a replay.

  std::vector<Change> changes;  // One for each record, if they are changes to rows rather than rows.
  // The `_meta` fields that the source knows better than their defaults; an empty array for the others.
  std::function<TypedArray(const RecordBlock&, std::string_view name)> metadata;

  // A whole record as a JSON object, in the source's names and without excluded columns.
  std::function<std::string(const RecordBlock&, size_t record)> raw;
  // Keeps alive what the cells point into.
  std::vector<std::shared_ptr<const void>> storage;

  size_t records() const { return tables[0].rows; }
  // "orders.csv, line 7"
  std::string Place(int64_t row_number) const {
    return file + ", " + std::string(numbering) + " " + std::to_string(row_number);
  }
};

// Work that yields a block. Pieces are cut from a source one after another, and decoded on any thread.
using Piece = std::function<RecordBlock()>;

class PieceReader {
 public:
  virtual ~PieceReader() = default;
  virtual std::optional<Piece> Next() = 0;
};

}  // namespace lade

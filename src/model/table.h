#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/type.h"

namespace lade {

struct TableName {
  std::string schema;  // Empty for the connection's default.
  std::string name;

  // Splits "schema.table"; a part in double quotes may hold dots.
  static TableName Parse(std::string_view text);
  std::string ToString() const { return schema.empty() ? name : schema + "." + name; }
  auto operator<=>(const TableName&) const = default;
};

// The characters that a text column can hold.
enum class Repertoire : std::uint8_t { kUnicode, kBasicPlane, kWindows1252, kAscii };

// What an existing column cannot hold although its type could. The target would cut, pad, round or replace these.
struct ValueLimits {
  size_t most_bytes = 0;  // Zero means no limit, here and below.
  size_t least_bytes = 0;
  size_t most_utf16_units = 0;
  Repertoire repertoire = Repertoire::kUnicode;
  bool is_unsigned = false;
  std::string highest;                                // Of a decimal without a fraction, as digits.
  std::optional<std::pair<int64_t, int64_t>> micros;  // The first and last date or timestamp.
  int ticks_per_minute = 0;                           // The clock's step, where that is no power of ten.
  bool rounds_json_numbers = false;

  bool operator==(const ValueLimits&) const = default;
};

inline constexpr const char* kHighestUnsigned64 = "18446744073709551615";

// A column of a target's table, as it is or as it will be.
struct Column {
  std::string name;
  Type type;
  bool nullable = true;

  // The rest describes columns that already exist.
  std::string native_type;  // As the target spells it.
  // Lade does not know the type: it sends text, and the target parses it.
  bool opaque = false;
  std::set<std::string, std::less<>> labels;  // An enum's values.
  std::shared_ptr<const Column> item;         // What the items are, if it is an opaque array.
  // For integer types narrower than `type`.
  std::optional<std::pair<int64_t, int64_t>> range;
  std::string default_sql;  // Empty if there is none.
  bool generated = false;   // Computed by the target, and never written.
  std::string sequence;     // Of an identity or serial column.
  std::string refusal;      // Why Lade cannot write it without risking a changed value, if so.
  std::string pinned_by;    // What keeps its type from changing, if anything: "view totals".
  ValueLimits limits;
  // A kind that the target has no type for, and that people keep in columns like this one: booleans as 0 and 1 in
  // an integer, instants as UTC in a timestamp.
  Kind also_takes = Kind::kNull;
  std::string collation;
  std::string attributes;      // What a statement that changes its type must repeat, where the target needs that.
  bool is_indexed = false;     // By an index that is not Lade's; found only where that matters.
  bool null_is_empty = false;  // The target has no NULL for its type, and keeps an empty string instead.
};

// Another table's reference to this one.
struct IncomingReference {
  TableName from;
  std::vector<std::string> columns;  // Of `from`.
  // Checked only at commit, and without touching `from`.
  bool deferrable = false;
  bool has_rows = false;  // Found only for a replace.
};

struct Table {
  TableName name;
  std::vector<Column> columns;
  std::vector<std::string> primary_key;
  std::vector<std::vector<std::string>> unique_keys;
  std::vector<IncomingReference> references;
  bool has_triggers = false;
  bool can_alter = true;
  std::set<std::string> missing_privileges;  // Of SELECT, INSERT, UPDATE, DELETE and TRUNCATE.
  bool has_row_security = false;
  int64_t bytes = 0;                   // On disk; zero if the target does not say.
  std::string refusal;                 // Why a load into it could lose rows or land in part, if so.
  std::string remedy;                  // For the refusal; empty if the user has accepted the risk.
  std::vector<std::string> own_index;  // The columns of Lade's index; found only where it is in the way of changes.

  const Column* Find(std::string_view column) const;
};

// What a target can hold.
struct Capabilities {
  std::string name;
  size_t max_name_bytes = 0;
  size_t max_columns = 0;
  int max_decimal_digits = kMaxPackedDigits;
  int timestamp_digits = kMicrosecondDigits;
  int clock_digits = kMicrosecondDigits;  // Of instants, times and intervals.
  bool holds_nested = false;              // Typed objects and lists, as they are rather than as JSON.
  // For text columns of a root table, by folded name: why the target cannot take a value; empty if it can.
  std::map<std::string, std::function<std::string(std::string_view)>> text_checks;
  bool text_holds_nul = true;
  bool limits_text_length = false;
  int64_t first_year = 1;
  int64_t last_date_year = 9999;
  int64_t last_timestamp_year = 9999;
  std::vector<std::string> reserved_columns;
  int max_decimal_scale = 0;  // Zero if only the number of digits limits it.
  bool unbounded_decimals = false;
  bool holds_non_finite = true;  // NaN and the infinities of floating point.
  bool holds_subnormals = true;
  bool holds_infinite_dates = true;
  // A typed source's date that the target cannot store fails the load, rather than going to quarantine.
  bool refuses_unstorable_dates = false;
  bool plain_names = false;              // No name ends in a space or has a character past U+FFFF.
  std::string forbidden_in_names;        // Each of these characters becomes `_`.
  std::string forbidden_in_table_names;  // These too.
  // The name as the target would keep it, or one that it allows, where the above do not say all.
  std::function<std::string(std::string_view)> respell;
  size_t max_text_bytes = 0;  // Of a value in any text or JSON column; zero for no limit.
  size_t max_binary_bytes = 0;
  bool transactional_ddl = true;
  bool appends_only = false;
  bool fixed_schema = false;  // A table grows only where `schemaChanges` says so, and is never reshaped.
  // For a target that cannot make every column wider. Without it, it can.
  std::function<bool(const Type& from, const Type& to)> can_widen;
  bool holds_null_versions = true;  // In the _ds_version of a table that is merged.
};

}  // namespace lade

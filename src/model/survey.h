#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "model/path.h"
#include "model/type.h"

namespace lade {

// What the numbers in a column need, under one way of reading them.
struct NumberNeeds {
  bool all_whole = true;
  bool all_int64 = true;
  bool all_double = true;
  bool all_float = true;
  int whole_digits = 0;
  int scale = 0;
  int64_t lowest = 0;
  int64_t highest = 0;

  void Merge(const NumberNeeds& other);
};

// All that matters about a column's values for choosing its type. Surveys merge in any order to the same result,
// so the place of an odd value in the input makes no difference.
struct ColumnSurvey {
  // Ways to read a value. `readings` keeps those that fit every value.
  enum Reading : uint8_t {
    kBoolean = 1U << 0U,
    kPointNumber = 1U << 1U,
    kCommaNumber = 1U << 2U,
    kDayFirst = 1U << 3U,  // A date that has only one meaning fits both orders.
    kMonthFirst = 1U << 4U,
    kClock = 1U << 5U,
  };
  static constexpr unsigned kAnyReading = (1U << 6U) - 1;

  // Things that some value showed. `signs` keeps them all.
  enum Sign : uint32_t {
    kEmptyString = 1U << 0U,
    kJson = 1U << 1U,
    kTimeOfDay = 1U << 2U,
    kOffset = 1U << 3U,
    kNoOffset = 1U << 4U,
    kPastNanosecondRange = 1U << 5U,
    kOnlyPoint = 1U << 6U,        // 3.40
    kPointOrGroup = 1U << 7U,     // 1.234
    kCommaDelimited = 1U << 8U,   // The value came from such a file.
    kOnlyComma = 1U << 9U,        // 3,40 or 1.234.567
    kCommaOrGroup = 1U << 10U,    // 1,234
    kGrouped = 1U << 11U,         // Thousands were set apart.
    kHasFraction = 1U << 12U,     // Under the only reading that it has.
    kOnlyDayFirst = 1U << 13U,    // 25/04/2025
    kOnlyMonthFirst = 1U << 14U,  // 04/25/2025
    kEitherOrder = 1U << 15U,     // 03/04/2025
    kRespelledDate = 1U << 16U,   // Any date that is not ISO.
    kPadded = 1U << 17U,
    kTypesDiffer = 1U << 18U,  // Typed files disagree past any widening.
    kSemicolonDelimited = 1U << 19U,
  };

  Path path;
  Path origin;
  bool hidden = false;
  int64_t mentions = 0;  // Rows in which it is not absent.
  int64_t values = 0;    // Untyped cells that are neither null nor empty.
  unsigned readings = kAnyReading;
  uint32_t signs = 0;
  NumberNeeds point;
  NumberNeeds comma;
  int second_digits = 0;
  size_t longest = 0;  // In characters.
  std::optional<Type> typed;
  // The one type of all its typed objects or lists; null if any value came otherwise, and unset while none has come.
  std::optional<std::shared_ptr<arrow::DataType>> nested;

  bool Has(uint32_t any_sign) const { return (signs & any_sign) != 0; }
  bool Reads(unsigned any_reading) const { return values > 0 && (readings & any_reading) != 0; }
  bool IsAllNull() const { return values == 0 && !Has(kEmptyString) && (!typed || typed->kind == Kind::kNull); }
  void Merge(const ColumnSurvey& other);
};

class TableSurvey {
 public:
  Path path;
  int64_t rows = 0;
  std::vector<ColumnSurvey> columns;  // In the order first met.

  ColumnSurvey& Add(const Path& column);

 private:
  std::map<Path, size_t> index_;
};

struct Survey {
  std::vector<TableSurvey> tables = std::vector<TableSurvey>(1);  // Parents come before their children.
  bool complete = false;                                          // Of all the input, rather than its start.
  bool from_files = false;
  bool lists_columns = false;   // The source names all its columns up front, as a header does.
  bool declares_types = false;  // And gives their types, so that a change to them is deliberate.

  TableSurvey& Add(const Path& table);
  // Throws past the limits on columns and tables.
  void Merge(const Survey& other);
};

}  // namespace lade

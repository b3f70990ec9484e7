#include "shape/inference.h"

#include <algorithm>
#include <array>
#include <utility>

namespace lade {
namespace {

using enum ColumnSurvey::Reading;
using enum ColumnSurvey::Sign;

constexpr unsigned kNumbers = kPointNumber | kCommaNumber;
constexpr unsigned kDates = kDayFirst | kMonthFirst;
constexpr uint32_t kNumberGuesses = kOnlyComma | kCommaOrGroup | kGrouped | kPadded;
constexpr uint32_t kDateGuesses = kRespelledDate | kPadded;

bool SomeColumnShows(const TableSurvey& table, unsigned reading, uint32_t sign) {
  return std::ranges::any_of(table.columns, [&](const ColumnSurvey& column) {
    // Between commas, "1,2" may as well be a list.
    const bool is_doubtful = reading == kCommaNumber && column.Has(kCommaDelimited);
    return column.Reads(reading) && column.Has(sign) && column.Has(kHasFraction) && !is_doubtful;
  });
}

NumberStyle ChooseNumberStyle(const ColumnSurvey& column, const TableSurvey& table, bool type_is_known) {
  const auto commas_elsewhere = [&] { return SomeColumnShows(table, kCommaNumber, kOnlyComma); };
  const auto points_elsewhere = [&] { return SomeColumnShows(table, kPointNumber, kOnlyPoint); };
  if (column.Has(kOnlyPoint)) return NumberStyle::kPoint;
  if (column.Has(kOnlyComma)) {
    // One stray 2,5 must not turn 1.234 into a thousand.
    if (type_is_known)
      return column.Has(kPointOrGroup) && !commas_elsewhere() ? NumberStyle::kPoint : NumberStyle::kComma;
    // 10.100.200.150 is as likely an address as a number.
    const bool has_proof = column.Has(kGrouped) ? column.Has(kHasFraction) : !column.Has(kCommaDelimited);
    return has_proof || commas_elsewhere() ? NumberStyle::kComma : NumberStyle::kUnsure;
  }
  if (column.Has(kCommaOrGroup)) {
    if (column.Has(kPointOrGroup) || commas_elsewhere() == points_elsewhere()) return NumberStyle::kUnsure;
    return commas_elsewhere() ? NumberStyle::kComma : NumberStyle::kPoint;
  }
  if (column.Has(kPointOrGroup) && commas_elsewhere() && !points_elsewhere()) return NumberStyle::kUnsure;
  // 555 123 456 is as likely a phone number.
  return column.Has(kGrouped) && !type_is_known && !commas_elsewhere() ? NumberStyle::kUnsure : NumberStyle::kPoint;
}

const NumberNeeds& NeedsOf(const ColumnSurvey& column, const Spelling& spelling) {
  return spelling.numbers == NumberStyle::kComma ? column.comma : column.point;
}

Type InferNumber(const NumberNeeds& needs, int max_digits) {
  if (needs.all_whole && needs.all_int64) return Type::Of(Kind::kInt64);
  if (!needs.all_whole && needs.all_double) return Type::Of(Kind::kDouble);
  const int digits = needs.whole_digits + needs.scale;
  if (digits > max_digits) return Type::Of(Kind::kText);
  // Room to grow, so that the next larger value does not alter the table.
  const int roomy = needs.scale == 0 ? kMaxPackedDigits : Type::Of(Kind::kInt64).WholeDigits() + needs.scale;
  return Type::Decimal(std::max(digits, std::min({roomy, kMaxPackedDigits, max_digits})), needs.scale);
}

Type InferMoment(const ColumnSurvey& column) {
  if (column.Has(kOffset) && column.Has(kNoOffset)) return Type::Of(Kind::kText);
  if (!column.Has(kTimeOfDay)) return Type::Of(Kind::kDate);
  const bool needs_nanoseconds = column.second_digits > kMicrosecondDigits && !column.Has(kPastNanosecondRange);
  return {.kind = column.Has(kOffset) ? Kind::kInstant : Kind::kTimestamp,
          .scale = needs_nanoseconds ? kNanosecondDigits : kMicrosecondDigits};
}

Type InferFromCells(const ColumnSurvey& column, const Spelling& spelling, int max_digits) {
  if (column.values == 0) return Type::Of(column.Has(kEmptyString) ? Kind::kText : Kind::kNull);
  if (column.Has(kJson)) return Type::Of(Kind::kJson);
  if (column.Reads(kBoolean)) return Type::Of(Kind::kBoolean);
  if (column.Reads(kClock)) return Type::Of(Kind::kTime);
  if (column.Reads(kDates) && (spelling.dates != DateOrder::kUnsure || !column.Has(kEitherOrder))) {
    return InferMoment(column);
  }
  if (spelling.numbers != NumberStyle::kUnsure &&
      column.Reads(spelling.numbers == NumberStyle::kComma ? kCommaNumber : kPointNumber)) {
    return InferNumber(NeedsOf(column, spelling), max_digits);
  }
  return Type::Of(Kind::kText);
}

Type NarrowestInteger(const NumberNeeds& needs) {
  if (needs.lowest >= INT16_MIN && needs.highest <= INT16_MAX) return Type::Of(Kind::kInt16);
  return Type::Of(needs.lowest >= INT32_MIN && needs.highest <= INT32_MAX ? Kind::kInt32 : Kind::kInt64);
}

int MaxScaleOf(const Capabilities& target) {
  return target.max_decimal_scale > 0 ? target.max_decimal_scale : target.max_decimal_digits;
}

Type WidenNumber(const Type& type, const NumberNeeds& needs, const Capabilities& target) {
  const int max_digits = target.max_decimal_digits;
  if (type.IsFloating()) return needs.all_float ? type : Type::Of(Kind::kDouble);
  if (type.IsInteger() && needs.all_int64) return Type::Of(std::max(type.kind, NarrowestInteger(needs).kind));
  if (type.kind == Kind::kDecimal && type.precision == 0) return type;
  // What no decimal can hold is quarantined, and must not keep the other values out.
  int whole = std::max(type.WholeDigits(), needs.whole_digits);
  if (whole + type.scale > max_digits) whole = type.WholeDigits();
  const int scale = std::min({std::max(type.scale, needs.scale), max_digits - whole, MaxScaleOf(target)});
  const bool outgrows_integer = type.IsInteger() && needs.scale == 0 && needs.whole_digits == whole;
  const bool is_wider = whole > type.WholeDigits() || scale > type.scale || outgrows_integer;
  return is_wider ? Type::Decimal(whole + scale, scale) : type;
}

Type WidenForCells(Type type, const ColumnSurvey& column, const Spelling& spelling, const Capabilities& target) {
  if (type.IsNumber()) return WidenNumber(type, NeedsOf(column, spelling), target);
  if (type.IsMoment() && column.second_digits > type.scale) type.scale = std::max(type.scale, kMicrosecondDigits);
  if (type.kind == Kind::kText && std::cmp_greater(column.longest, type.precision)) type.precision = 0;
  return type;
}

}  // namespace

Spelling ChooseSpelling(const ColumnSurvey& column, const TableSurvey& table, const SpellingSettings& settings,
                        bool type_is_known) {
  Spelling spelling;
  if (settings.decimal_comma) {
    spelling.numbers = *settings.decimal_comma ? NumberStyle::kComma : NumberStyle::kPoint;
  } else {
    spelling.numbers = ChooseNumberStyle(column, table, type_is_known);
    // Spreadsheets put semicolons between fields where the comma is the decimal mark.
    spelling.point_is_doubtful = spelling.numbers == NumberStyle::kPoint && column.Has(kSemicolonDelimited) &&
                                 column.Has(kPointOrGroup) && !column.Has(kOnlyPoint) &&
                                 !SomeColumnShows(table, kPointNumber, kOnlyPoint);
  }
  if (column.Has(kOnlyDayFirst) != column.Has(kOnlyMonthFirst)) {
    spelling.dates = column.Has(kOnlyDayFirst) ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }
  return spelling;
}

Type InferType(const ColumnSurvey& column, const Spelling& spelling, int max_decimal_digits) {
  const Type from_cells = InferFromCells(column, spelling, max_decimal_digits);
  if (column.Has(kTypesDiffer)) return Type::Of(Kind::kText);
  return CommonType(column.typed.value_or(Type{}), from_cells).value_or(Type::Of(Kind::kText));
}

Type StoredAs(Type type, const Capabilities& target) {
  const bool is_too_wide = type.precision > target.max_decimal_digits || type.scale > MaxScaleOf(target) ||
                           (type.precision == 0 && !target.unbounded_decimals);
  if (type.kind == Kind::kNull || (type.kind == Kind::kDecimal && is_too_wide)) return Type::Of(Kind::kText);
  if (type.kind == Kind::kTimestamp) {
    type.scale = std::min(type.scale, target.timestamp_digits);
  } else if (type.HasSeconds()) {
    type.scale = std::min(type.scale, target.clock_digits);
  }
  return type;
}

std::optional<Type> Widen(const Column& existing, const ColumnSurvey& column, const Spelling& spelling,
                          const Capabilities& target) {
  if (existing.opaque) return std::nullopt;
  Type type = existing.type;
  if (column.typed) {
    const Type common = CommonType(type, *column.typed).value_or(type);
    if (common.kind != Kind::kDecimal || StoredAs(common, target) == common) type = common;
    // Nanoseconds cover fewer years, so they would not hold every stored value.
    if (type.HasSeconds()) type.scale = std::max(existing.type.scale, std::min(type.scale, kMicrosecondDigits));
  }
  if (column.values > 0) type = WidenForCells(type, column, spelling, target);
  return type == existing.type ? std::nullopt : std::optional(type);
}

bool NeedsGuess(const ColumnSurvey& column, const Type& type, bool type_is_known) {
  if (column.typed && column.values > 0) return true;
  if (!type_is_known) return column.Reads(ColumnSurvey::kAnyReading) && column.Has(kNumberGuesses | kDateGuesses);
  if (type.IsNumber()) return column.Has(kNumberGuesses);
  return (type.IsMoment() || type.kind == Kind::kDate) && column.Has(kDateGuesses);
}

std::vector<std::string> DescribeGuesses(const ColumnSurvey& column, const Spelling& spelling, const Type& type) {
  std::vector<std::string> notes;
  if (type.kind == Kind::kText) {
    if (column.Reads(kNumbers) && spelling.numbers == NumberStyle::kUnsure) {
      notes.emplace_back(
          "stays text, as its numbers can be read in two ways; --decimal-comma or --decimal-point settles it");
    }
    if (column.Reads(kDates) && column.Has(kEitherOrder) && spelling.dates == DateOrder::kUnsure) {
      notes.emplace_back("stays text, as its dates can be read day first or month first; --date-format settles it");
    }
    return notes;
  }
  if (type.IsNumber() && column.Has(kOnlyComma | kCommaOrGroup) && spelling.numbers == NumberStyle::kComma) {
    notes.emplace_back("was read with a decimal comma; --decimal-point overrides that");
  } else if (type.IsNumber() && spelling.point_is_doubtful) {
    notes.emplace_back(
        "was read with a decimal point, though its points may set thousands apart; --decimal-comma or "
        "--decimal-point settles it");
  } else if (type.IsNumber() && column.Has(kGrouped | kCommaOrGroup) && spelling.numbers == NumberStyle::kPoint) {
    notes.emplace_back("was read as numbers with thousands set apart; --column NAME:text keeps them as written");
  } else if ((type.IsMoment() || type.kind == Kind::kDate) && column.Has(kRespelledDate)) {
    const std::array<std::string_view, 3> order = {"", ", day first", ", month first"};
    notes.push_back("was read as dates" + std::string(order[static_cast<size_t>(spelling.dates)]) +
                    "; --date-format overrides that");
  }
  if (column.Has(kPadded)) notes.emplace_back("had spaces around its values, which were ignored");
  return notes;
}

}  // namespace lade

#include "shape/surveying.h"

#include <arrow/array.h>

#include "base/text.h"
#include "model/calendar.h"
#include "shape/values/moment.h"
#include "shape/values/number.h"
#include "shape/values/plain.h"

namespace lade {
namespace {

using enum ColumnSurvey::Reading;
using enum ColumnSurvey::Sign;

// No target's decimals are wider, so such a number says nothing about how wide to make one.
constexpr int kMostDigits = 1000;

void Note(const Number& number, NumberNeeds& needs) {
  needs.all_whole = needs.all_whole && number.written_whole;
  needs.all_double = needs.all_double && number.AsDouble();
  needs.all_float = needs.all_float && number.AsFloat();
  needs.whole_digits = std::max(needs.whole_digits, number.WholeDigits());
  needs.scale = std::max(needs.scale, number.Scale());
  const std::optional<int64_t> whole = needs.all_int64 ? number.AsInt64() : std::nullopt;
  needs.all_int64 = whole.has_value();
  needs.lowest = std::min(needs.lowest, whole.value_or(0));
  needs.highest = std::max(needs.highest, whole.value_or(0));
}

uint32_t SignsOf(const std::optional<Number>& point, const std::optional<Number>& comma) {
  if (point && comma) {
    if (point->group_mark == ',') return kCommaOrGroup;
    if (comma->group_mark == '.') return kPointOrGroup;
    return point->group_mark == 0 ? 0U : kGrouped;
  }
  const std::optional<Number>& only = point ? point : comma;
  if (!only) return 0;
  return uint32_t{point ? kOnlyPoint : kOnlyComma} | (only->group_mark == 0 ? 0U : kGrouped) |
         (only->written_whole ? 0U : kHasFraction);
}

unsigned ObserveNumber(std::string_view text, const SpellingSettings& settings, ColumnSurvey& survey) {
  auto point = settings.decimal_comma == true ? std::nullopt : ReadNumber(text, '.');
  auto comma = settings.decimal_comma == false ? std::nullopt : ReadNumber(text, ',');
  if (point && point->WholeDigits() + point->Scale() > kMostDigits) point.reset();
  if (comma && comma->WholeDigits() + comma->Scale() > kMostDigits) comma.reset();
  if (point) Note(*point, survey.point);
  if (comma) Note(*comma, survey.comma);
  if (!settings.decimal_comma) survey.signs |= SignsOf(point, comma);
  return (point ? unsigned{kPointNumber} : 0U) | (comma ? unsigned{kCommaNumber} : 0U);
}

// Its spelling is JSON's, whatever that of the text around it.
unsigned ObserveJsonNumber(std::string_view text, ColumnSurvey& survey) {
  const std::optional<Number> number = ReadNumber(text, '.');
  if (!number && !ReadNonFinite(text)) return 0;
  for (NumberNeeds* needs : {&survey.point, &survey.comma}) {
    if (number) {
      Note(*number, *needs);
    } else {
      // Only floating point holds NaN, so rule out every decimal.
      needs->Merge({.all_whole = false, .all_int64 = false, .whole_digits = kMostDigits + 1});
    }
  }
  return kPointNumber | kCommaNumber;
}

void NoteMoment(const Moment& moment, ColumnSurvey& survey) {
  survey.signs |= (moment.clock ? kTimeOfDay : 0U) | (moment.offset_seconds ? kOffset : kNoOffset);
  if (moment.clock) survey.second_digits = std::max(survey.second_digits, moment.clock->digits);
  if (moment.days < DaysOf({1678, 1, 1}) || moment.days > DaysOf({2261, 12, 31})) survey.signs |= kPastNanosecondRange;
}

unsigned ObserveMoment(std::string_view text, bool iso_only, const SpellingSettings& settings, ColumnSurvey& survey) {
  const bool has_format = !settings.date_format.empty();
  std::optional<Moment> moment = has_format ? ReadFormattedMoment(text, settings.date_format) : std::nullopt;
  if (!moment) moment = ReadIsoMoment(text);
  if (moment) {
    NoteMoment(*moment, survey);
    return kDayFirst | kMonthFirst;
  }
  if (iso_only || has_format) return 0;
  const std::optional<Moment> day_first = ReadSpelledMoment(text, DateOrder::kDayFirst);
  const std::optional<Moment> month_first = ReadSpelledMoment(text, DateOrder::kMonthFirst);
  if (day_first && month_first) {
    NoteMoment(*day_first, survey);
    survey.signs |= kRespelledDate | (day_first->days == month_first->days ? 0U : kEitherOrder);
    return kDayFirst | kMonthFirst;
  }
  moment = day_first ? day_first : month_first;
  if (!moment) return 0;
  NoteMoment(*moment, survey);
  survey.signs |= kRespelledDate | (day_first ? kOnlyDayFirst : kOnlyMonthFirst);
  return day_first ? kDayFirst : kMonthFirst;
}

unsigned ObserveText(std::string_view padded, const SpellingSettings& settings, ColumnSurvey& survey) {
  const std::string_view text = Trim(padded);
  // A format such as %Y%m%d makes a date of what would be a number.
  const bool dates_first = !settings.date_format.empty();
  unsigned readings = dates_first ? ObserveMoment(text, false, settings, survey) : 0;
  if (EqualsIgnoringAsciiCase(text, "true") || EqualsIgnoringAsciiCase(text, "false")) readings = kBoolean;
  if (std::ranges::any_of(text.substr(0, 12), IsDigit)) {
    readings |= ObserveNumber(text, settings, survey);
    if (readings == 0 && !dates_first) readings = ObserveMoment(text, false, settings, survey);
  }
  if (readings != 0 && text.size() != padded.size()) survey.signs |= kPadded;
  return readings;
}

unsigned ReadingsOf(const Cell& cell, const SpellingSettings& settings, ColumnSurvey& survey) {
  switch (cell.kind) {
    case CellKind::kText: return ObserveText(cell.text(), settings, survey);
    case CellKind::kString: return ObserveMoment(cell.text(), true, settings, survey);
    case CellKind::kNumber: return ObserveJsonNumber(cell.text(), survey);
    case CellKind::kBoolean: return kBoolean;
    case CellKind::kTime: return kClock;
    default: survey.signs |= kJson; return 0;
  }
}

// Most cells of a numeric column can change nothing that the survey already knows.
bool IsNothingNew(const Cell& cell, const SpellingSettings& settings, const ColumnSurvey& survey) {
  if (!survey.Reads(kPointNumber) || cell.kind == CellKind::kString || survey.point.all_float) return false;
  plain::Fraction number;
  if (!settings.date_format.empty() || settings.decimal_comma || !plain::ReadFraction(cell.text(), number))
    return false;
  const NumberNeeds& needs = survey.point;
  if (needs.all_int64) {
    const auto value = static_cast<int64_t>(number.digits);
    return number.scale == 0 && !number.negative && value <= needs.highest && number.whole <= 15;
  }
  return !needs.all_whole && !survey.Reads(kCommaNumber) && number.whole + number.scale <= 15 &&
         std::cmp_less_equal(number.whole, needs.whole_digits) && std::cmp_less_equal(number.scale, needs.scale);
}

}  // namespace

void Observe(const Cell& cell, const SpellingSettings& settings, ColumnSurvey& survey) {
  if (cell.kind != CellKind::kAbsent) ++survey.mentions;
  if (!cell.HasValue()) return;
  if (cell.size == 0 && cell.kind == CellKind::kText) {
    survey.signs |= kEmptyString;
    return;
  }
  if (cell.size > survey.longest) survey.longest = std::max(survey.longest, CountCharacters(cell.text()));
  if (!IsNothingNew(cell, settings, survey)) survey.readings &= ReadingsOf(cell, settings, survey);
  ++survey.values;
}

Survey SurveyBlock(const RecordBlock& block, const SpellingSettings& settings) {
  Survey survey{.from_files = block.format.is_file,
                .lists_columns = block.format.lists_columns,
                .declares_types = block.format.declares_types};
  for (const BlockTable& table : block.tables) {
    TableSurvey& table_survey = survey.Add(table.path);
    table_survey.rows += static_cast<int64_t>(table.rows);
    for (const BlockColumn& column : table.columns) {
      ColumnSurvey& found = table_survey.Add(column.path);
      found.origin = column.origin;
      found.hidden = column.hidden;
      if (block.delimiter == ',') found.signs |= kCommaDelimited;
      if (block.delimiter == ';') found.signs |= kSemicolonDelimited;
      found.nested = column.typed.nested ? column.typed.nested->type() : nullptr;
      if (column.typed.array) {
        found.typed = column.typed.type;
        found.mentions += column.typed.array->length();
      }
      for (const Cell& cell : column.cells) Observe(cell, settings, found);
    }
  }
  return survey;
}

}  // namespace lade

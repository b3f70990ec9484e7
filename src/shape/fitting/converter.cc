#include "shape/fitting/converter.h"

#include <arrow/compute/cast.h>
#include <fmt/format.h>

#include <concepts>

#include "base/text.h"
#include "formats/arena.h"
#include "model/value_text.h"
#include "shape/fitting/array_builders.h"
#include "shape/fitting/limits.h"
#include "shape/fitting/list_items.h"
#include "shape/inference.h"
#include "shape/surveying.h"
#include "shape/values/plain.h"

namespace lade {
namespace {

CellKind CellKindFor(Kind from, Kind to) {
  if (Type::Of(from).IsNumber()) return CellKind::kNumber;
  if (from == Kind::kBoolean) return CellKind::kBoolean;
  if (from == Kind::kJson) return CellKind::kJson;
  return from == Kind::kText && to == Kind::kJson ? CellKind::kText : CellKind::kString;
}

// `joined` holds the cells' bytes. Each is valid if that is, and none starts in the middle of a character.
bool AreUtf8(std::span<const Cell> cells, std::string_view joined) {
  const auto continues = [](const Cell& cell) {
    return cell.size > 0 && (static_cast<uint8_t>(cell.data[0]) >> 6U) == 2;
  };
  return IsUtf8(joined) && std::ranges::none_of(cells, continues);
}

class Converter {
 public:
  Converter(const ColumnPlan& plan, const FitRules& rules, std::vector<Misfit>& misfits)
      : plan_(plan), type_(plan.column.type), rules_(rules), reader_(plan, rules), misfits_(misfits) {}

  TypedArray FromCells(std::span<const Cell> cells) {
    constexpr auto kNever = [](const Cell&, auto&) { return false; };
    switch (type_.kind) {
      case Kind::kBoolean:
        return Fixed<uint8_t>(cells,
                              [](const Cell& c, uint8_t& v) { return IsBare(c) && plain::ReadBoolean(c.text(), v); });
      case Kind::kInt16: return Integers<int16_t>(cells);
      case Kind::kInt32: return Integers<int32_t>(cells);
      case Kind::kInt64: return Integers<int64_t>(cells);
      case Kind::kFloat: return Fixed<float>(cells, kNever);
      case Kind::kDouble: return Doubles(cells);
      case Kind::kDecimal: return type_.IsPackedDecimal() ? Decimals(cells) : Rewritten(cells);
      case Kind::kDate:
        if (!rules_.spelling.date_format.empty()) return Fixed<int32_t>(cells, kNever);
        return Fixed<int32_t>(cells, [](const Cell& c, int32_t& v) { return plain::ReadDate(c.text(), v); });
      case Kind::kTime: return Fixed<int64_t>(cells, kNever);
      case Kind::kTimestamp: return Timestamps<plain::ReadTimestamp>(cells);
      case Kind::kInstant: return Timestamps<plain::ReadInstant>(cells);
      case Kind::kInterval: return Fixed<Interval>(cells, kNever);
      case Kind::kUuid: return Fixed<std::array<uint8_t, 16>>(cells, kNever);
      case Kind::kBinary:
      case Kind::kJson: return Rewritten(cells);
      default: return Text(cells);
    }
  }

  TypedArray FromArray(const TypedArray& source) {
    is_typed_ = true;
    const Type& from = source.type;
    const auto rows = static_cast<size_t>(source.array->length());
    if (source.array->null_count() == source.array->length()) return AllNull(type_, rows);
    if (CountsAlike(from)) return Rescaled(source);
    if (from.kind == type_.kind && type_.kind == Kind::kDate) return CheckedDates(source);
    const bool widens = !plan_.column.range && from.kind <= type_.kind &&
                        ((from.IsInteger() && type_.IsInteger()) || (from.IsFloating() && type_.IsFloating()));
    if (widens && from != type_) return {type_, Unwrap(arrow::compute::Cast(*source.array, ArrowTypeOf(type_)))};
    if (widens || (from == type_ && NeedsNoCheck(source))) return source;

    return FromSpellings(source);
  }

 private:
  // Every pair of types that has no way of its own goes through the value's exact spelling.
  TypedArray FromSpellings(const TypedArray& source) {
    const Type& from = source.type;
    const auto rows = static_cast<size_t>(source.array->length());
    const bool borrow =
        arrow::is_binary_like(source.array->type_id()) && (from.kind != Kind::kBinary || type_.kind == Kind::kText);
    const CellKind kind = CellKindFor(from.kind, type_.kind);
    std::vector<Cell> cells(rows);
    std::string text;
    for (int64_t row = 0; row < source.array->length(); ++row) {
      if (source.array->IsNull(row)) continue;
      text.clear();
      if (!borrow) AppendText(source, row, text);
      cells[static_cast<size_t>(row)] = Cell::Of(
          kind, borrow ? static_cast<const arrow::BinaryArray&>(*source.array).GetView(row) : arena_.Keep(text));
    }
    return FromCells(cells);
  }

  // Not a JSON string, which stays a string in a new column whatever it spells.
  static bool IsBare(const Cell& cell) { return cell.kind != CellKind::kString; }

  // `""` in a CSV file is NULL in any column but a text one.
  static bool IsNull(const Cell& cell) { return !cell.HasValue() || (cell.size == 0 && cell.kind == CellKind::kText); }

  // Whether values of the type count time from the same point as the column's.
  bool CountsAlike(const Type& from) const {
    if (from.kind == Kind::kInstant && plan_.column.also_takes == from.kind) return true;
    return from.kind == type_.kind && (type_.IsMoment() || type_.kind == Kind::kTime);
  }

  bool NeedsNoCheck(const TypedArray& source) const {
    if (type_.IsPackedDecimal()) return source.array->ValidateFull().ok();
    return type_.kind == Kind::kBoolean || type_.kind == Kind::kBinary || type_.kind == Kind::kUuid;
  }

  void Reject(size_t row, std::string_view value, const Problem& problem) {
    misfits_.push_back(MisfitOf(row, value, plan_, problem));
  }

  // Throws if a plan made with this value in view might differ.
  void CheckPlanHolds(const Cell& cell, bool fits) const {
    if (rules_.is_final || is_typed_) return;
    ColumnSurvey survey;
    Observe(cell, rules_.spelling, survey);
    if (plan_.inferred) survey.Merge(plan_.survey);
    if (NeedsGuess(survey, type_, !plan_.inferred)) throw PlanOutdated();
    if (plan_.inferred) {
      if (InferType(survey, plan_.spelling, rules_.target.max_decimal_digits) != plan_.inferred) throw PlanOutdated();
    } else if (!fits && plan_.cannot_widen.empty() && Widen(plan_.column, survey, plan_.spelling, rules_.target)) {
      throw PlanOutdated();
    }
  }

  template <typename T>
  static bool ReadAsOtherKind(const Cell& /*cell*/, T& /*value*/) {
    return false;
  }

  template <std::integral T>
  bool ReadAsOtherKind(const Cell& cell, T& value) {
    if (plan_.column.also_takes == Kind::kBoolean) {
      const std::optional<bool> truth = ReadTruth(Trim(cell.text()));
      value = truth.value_or(false) ? 1 : 0;
      return truth.has_value();
    }
    if (plan_.column.also_takes != Kind::kInstant) return false;
    if (!as_instant_) as_instant_.emplace(plan_).column.type.kind = Kind::kInstant;
    return ValueReader(*as_instant_, rules_).Read(cell, value).empty();
  }

  template <typename T>
  [[gnu::noinline]] bool ReadSlowly(const Cell& cell, size_t row, T& value) {
    if (IsNull(cell)) return false;
    Problem problem = reader_.Read(cell, value);
    if (!problem.empty() && ReadAsOtherKind(cell, value)) problem.clear();
    CheckPlanHolds(cell, problem.empty());
    if (!problem.empty()) Reject(row, cell.text(), problem);
    return problem.empty();
  }

  template <typename T, typename Quick>
  TypedArray Fixed(std::span<const Cell> cells, const Quick& quick) {
    FixedBuilder<T> out(cells.size());
    for (size_t row = 0; row < cells.size(); ++row) {
      const Cell& cell = cells[row];
      if (!cell.HasValue() || (!quick(cell, out[row]) && !ReadSlowly(cell, row, out[row]))) out.SetNull(row);
    }
    return out.Finish(type_);
  }

  bool NumbersArePlain() const { return plan_.spelling.numbers == NumberStyle::kPoint; }

  template <typename T>
  TypedArray Integers(std::span<const Cell> cells) {
    constexpr int64_t kHighest = std::numeric_limits<T>::max();
    const auto range = plan_.column.range.value_or(std::pair(-kHighest - 1, kHighest));
    return Fixed<T>(cells, [lowest = range.first, highest = range.second](const Cell& cell, T& value) {
      int64_t wide = 0;
      const bool is_plain = IsBare(cell) && plain::ReadInteger(cell.text(), wide);
      value = static_cast<T>(wide);
      return is_plain && wide >= lowest && wide <= highest;
    });
  }

  TypedArray Doubles(std::span<const Cell> cells) {
    return Fixed<double>(cells, [is_plain = NumbersArePlain()](const Cell& cell, double& value) {
      return is_plain && IsBare(cell) &&
             (plain::ReadDouble(cell.text(), value) || ReadShortestDouble(cell.text(), value));
    });
  }

  TypedArray Decimals(std::span<const Cell> cells) {
    return Fixed<__int128>(cells, [this, is_plain = NumbersArePlain()](const Cell& cell, __int128& value) {
      return is_plain && IsBare(cell) &&
             plain::ReadDecimal(cell.text(), static_cast<size_t>(type_.precision), static_cast<size_t>(type_.scale),
                                value);
    });
  }

  template <auto Quick>
  TypedArray Timestamps(std::span<const Cell> cells) {
    const bool is_plain = type_.scale == kMicrosecondDigits && rules_.spelling.date_format.empty();
    return Fixed<int64_t>(cells,
                          [is_plain](const Cell& c, int64_t& value) { return is_plain && Quick(c.text(), value); });
  }

  TypedArray Rewritten(std::span<const Cell> cells) {
    std::vector<Cell> out(cells.size());
    std::string bytes;
    for (size_t row = 0; row < cells.size(); ++row) {
      if (ReadSlowly(cells[row], row, bytes)) out[row] = Cell::Of(CellKind::kText, arena_.Keep(bytes));
    }
    return StringsFrom(out, type_);
  }

  TypedArray Text(std::span<const Cell> cells) {
    // A column is text for good once its values have no other reading in common, unless it comes to hold JSON.
    const bool is_open = plan_.inferred && plan_.survey.readings != 0;
    for (const Cell& cell : plan_.inferred && !rules_.is_final ? cells : std::span<const Cell>()) {
      if (cell.kind == CellKind::kJson || (is_open && cell.HasValue())) CheckPlanHolds(cell, true);
    }
    TypedArray text = StringsFrom(cells, type_);
    const std::string_view bytes(*text.array->data()->buffers[2]);
    const bool check_each = type_.precision > 0 || plan_.column.opaque ||
                            (!rules_.target.text_holds_nul && bytes.find('\0') != std::string_view::npos) ||
                            (is_typed_ && !AreUtf8(cells, bytes));
    if (!check_each) return text;

    std::vector<Cell> kept(cells.begin(), cells.end());
    for (size_t row = 0; row < kept.size(); ++row) {
      if (plan_.column.opaque && IsNull(kept[row])) kept[row] = {};
      const Problem problem = kept[row].HasValue() ? reader_.CheckText(kept[row].text()) : "";
      if (problem.empty()) continue;
      CheckPlanHolds(kept[row], false);
      Reject(row, std::exchange(kept[row], {}).text(), problem);
    }
    return StringsFrom(kept, type_);
  }

  template <typename T, typename Convert>
  TypedArray Checked(const TypedArray& source, const Convert& convert) {
    const T* values = source.array->data()->GetValues<T>(1);
    FixedBuilder<T> out(static_cast<size_t>(source.array->length()));
    for (int64_t row = 0; row < source.array->length(); ++row) {
      const auto index = static_cast<size_t>(row);
      const Problem problem = source.array->IsNull(row) ? "" : convert(values[row], out[index]);
      if (!problem.empty()) Reject(index, TextOf(source, row), problem);
      if (!problem.empty() || source.array->IsNull(row)) out.SetNull(index);
    }
    return out.Finish(type_);
  }

  TypedArray Rescaled(const TypedArray& source) {
    const int64_t nanos_per_unit = source.type.InNanoseconds() ? 1 : 1000;
    return Checked<int64_t>(source, [&](int64_t units, int64_t& value) {
      value = units;
      const bool is_infinite = units == kInfiniteTimestamp || units == -kInfiniteTimestamp;
      return is_infinite ? "" : reader_.FromNanos(__int128{units} * nanos_per_unit, value);
    });
  }

  TypedArray CheckedDates(const TypedArray& source) {
    return Checked<int32_t>(source, [&](int32_t days, int32_t& value) {
      value = days;
      return days == kInfiniteDate || days == -kInfiniteDate ? "" : reader_.CheckDate(days);
    });
  }

  const ColumnPlan& plan_;
  const Type& type_;
  const FitRules& rules_;
  ValueReader reader_;
  std::vector<Misfit>& misfits_;
  Arena arena_;
  std::optional<ColumnPlan> as_instant_;
  bool is_typed_ = false;
};

}  // namespace

Misfit MisfitOf(size_t row, std::string_view value, const ColumnPlan& plan, std::string_view problem) {
  return {row, fmt::format("column {}: {} {}", plan.column.name, plan.survey.hidden ? "its value" : Excerpt(value),
                           problem)};
}

TypedArray ConvertColumn(const BlockColumn& source, const ColumnPlan& plan, const FitRules& rules,
                         std::vector<Misfit>& misfits) {
  const std::optional<Type> type = source.typed.array ? std::optional(source.typed.type) : std::nullopt;
  if (!rules.is_final && type != plan.survey.typed) throw PlanOutdated();
  Converter converter(plan, rules, misfits);
  if (type) FindRefusedMoments(source.typed, plan, rules, misfits);
  TypedArray values = type ? converter.FromArray(source.typed) : converter.FromCells(source.cells);
  if (plan.column.item) values = WithItemsFitted(values, plan, rules, misfits);
  return WithinLimits(std::move(values), plan, rules, misfits);
}

}  // namespace lade

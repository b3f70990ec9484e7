#include "shape/fitting/limits.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/arrow_status.h"
#include "base/text.h"
#include "model/calendar.h"
#include "model/value_text.h"

namespace lade {
namespace {

constexpr auto kMostDays = static_cast<int32_t>(INT64_MAX / kMicrosPerDay);

Misfit MisfitAt(const TypedArray& values, int64_t row, const ColumnPlan& plan, std::string_view problem) {
  return MisfitOf(static_cast<size_t>(row), TextOf(values, row), plan, problem);
}

// The first and last value of a date or timestamp type that the target can store, in the type's unit.
std::pair<int64_t, int64_t> StorableRange(const Type& type, const Capabilities& target) {
  const int64_t first = DaysBeforeYear(target.first_year);
  if (type.kind == Kind::kDate) return {first, DaysBeforeYear(target.last_date_year + 1) - 1};
  const __int128 per_day = __int128{kMicrosPerDay} * (type.InNanoseconds() ? 1000 : 1);
  const auto finite = [](__int128 units) {
    return static_cast<int64_t>(std::clamp<__int128>(units, 1 - kInfiniteTimestamp, kInfiniteTimestamp - 1));
  };
  return {finite(first * per_day), finite((DaysBeforeYear(target.last_timestamp_year + 1) * per_day) - 1)};
}

std::string OutsideYears(const Capabilities& target) {
  return fmt::format("is outside the years that {} can store", target.name);
}

bool IsIn(Repertoire repertoire, std::string_view text) {
  constexpr std::u32string_view kWindowsExtras = U"€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ";
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    const bool is_western = (code >= 0xA0 && code <= 0xFF) ||
                            (code > 0xFF && kWindowsExtras.find(static_cast<char32_t>(code)) != std::u32string::npos);
    const bool is_held = code < 0x80 || (repertoire == Repertoire::kBasicPlane && code <= 0xFFFF) ||
                         (repertoire == Repertoire::kWindows1252 && is_western);
    if (size <= 0 || !is_held) return false;
    text.remove_prefix(static_cast<size_t>(size));
  }
  return true;
}

size_t CountUtf16Units(std::string_view text) {
  const auto starts_pair = [](char byte) { return static_cast<unsigned char>(byte) >= 0xF0; };
  return CountCharacters(text) + static_cast<size_t>(std::ranges::count_if(text, starts_pair));
}

// Whether every number is a 64-bit integer, or so short that even a hasty parser finds the nearest double.
bool NumbersSurvive(std::string_view json) {
  for (size_t i = 0; i < json.size(); ++i) {
    if (json[i] == '"') {
      for (++i; i < json.size() && json[i] != '"';) i += json[i] == '\\' ? 2 : 1;
    } else if (IsDigit(json[i]) || json[i] == '-') {
      const std::string_view text = json.substr(i, json.find_first_not_of("0123456789+-.eE", i) - i);
      const std::optional<Number> number = ReadNumber(text, '.');
      if (!number) return false;
      const bool is_short = number->digits.size() <= 15 && std::abs(number->exponent) <= 22;
      if (!is_short && !(number->written_whole && number->AsInt64())) return false;
      i += text.size() - 1;
    }
  }
  return true;
}

class Limiter {
 public:
  Limiter(TypedArray values, const ColumnPlan& plan, const Capabilities& target, std::vector<Misfit>& misfits)
      : values_(std::move(values)), plan_(plan), limits_(plan.column.limits), target_(target), misfits_(misfits) {}

  TypedArray Run() && {
    const Type& type = values_.type;
    if (type.kind == Kind::kFloat) Floats<float>();
    if (type.kind == Kind::kDouble) Floats<double>();
    if (type.kind == Kind::kDate) Moments<int32_t>();
    if (type.IsMoment()) Moments<int64_t>();
    if (arrow::is_binary_like(values_.array->type_id())) Sizes();
    if (limits_ != ValueLimits()) OwnLimits();
    return rejected_.empty() ? std::move(values_) : WithoutRejected();
  }

 private:
  template <typename Fits>
  void Require(const std::string& problem, const Fits& fits) {
    for (int64_t row = 0, rows = values_.array->length(); row < rows; ++row) {
      if (fits(row) || values_.array->IsNull(row)) continue;
      misfits_.push_back(MisfitAt(values_, row, plan_, problem));
      rejected_.push_back(row);
    }
  }

  template <typename T>
  void Floats() {
    const T* numbers = values_.array->data()->GetValues<T>(1);
    if (!target_.holds_subnormals) {
      Require(fmt::format("is closer to zero than {} can store", target_.name),
              [numbers](int64_t row) { return std::fpclassify(numbers[row]) != FP_SUBNORMAL; });
    }
    if (target_.holds_non_finite) return;
    Require(fmt::format("is not finite, which {} cannot store", target_.name),
            [numbers](int64_t row) { return std::isfinite(numbers[row]); });
  }

  template <typename T>
  void Moments() {
    if (target_.holds_infinite_dates) return;
    const T* units = values_.array->data()->GetValues<T>(1);
    Require(OutsideYears(target_), [units, range = StorableRange(values_.type, target_)](int64_t row) {
      return units[row] >= range.first && units[row] <= range.second;
    });
  }

  void Sizes() {
    const size_t most = values_.type.kind == Kind::kBinary ? target_.max_binary_bytes : target_.max_text_bytes;
    const auto& strings = static_cast<const arrow::BinaryArray&>(*values_.array);
    if (most == 0 || std::cmp_less_equal(strings.total_values_length(), most)) return;
    Require(
        fmt::format("is longer than the {} bytes that {} can store", Grouped(static_cast<int64_t>(most)), target_.name),
        [&](int64_t row) { return std::cmp_less_equal(strings.value_length(row), most); });
  }

  void OwnLimits() {
    const std::string problem = "does not fit " + plan_.column.native_type;
    if (limits_.is_unsigned || !limits_.highest.empty()) {
      Require(problem, [&](int64_t row) { return values_.array->IsNull(row) || FitsNumber(TextOf(values_, row)); });
    }
    if (values_.type.kind == Kind::kDate) {
      const auto* days = values_.array->data()->GetValues<int32_t>(1);
      Require(problem, [&](int64_t row) {
        return FitsClock(int64_t{std::clamp(days[row], -kMostDays, kMostDays)} * kMicrosPerDay);
      });
    }
    if (values_.type.IsMoment()) {
      const auto* units = values_.array->data()->GetValues<int64_t>(1);
      const int64_t per_micro = values_.type.InNanoseconds() ? 1000 : 1;
      Require(problem, [&](int64_t row) { return FitsClock(FloorDivide(units[row], per_micro)); });
    }
    if (!arrow::is_binary_like(values_.array->type_id())) return;
    const auto at = [&](int64_t row) { return static_cast<const arrow::BinaryArray&>(*values_.array).GetView(row); };
    Require(problem, [&](int64_t row) { return FitsSize(at(row)); });
    if (limits_.repertoire != Repertoire::kUnicode) {
      Require(fmt::format("has a character that the column's collation, {}, cannot store", plan_.column.collation),
              [&](int64_t row) { return IsIn(limits_.repertoire, at(row)); });
    }
    if (limits_.rounds_json_numbers) {
      Require(fmt::format("has a number that {}'s JSON type would round", target_.name),
              [&](int64_t row) { return NumbersSurvive(at(row)); });
    }
  }

  bool FitsNumber(const std::string& text) const {
    if (text.starts_with('-')) return !limits_.is_unsigned;
    const std::string& highest = limits_.highest;
    return highest.empty() || text.size() < highest.size() || (text.size() == highest.size() && text <= highest);
  }

  bool FitsClock(int64_t micros) const {
    if (limits_.micros && (micros < limits_.micros->first || micros > limits_.micros->second)) return false;
    if (limits_.ticks_per_minute == 0) return true;
    constexpr double kMillisPerMinute = 60'000;
    const double millis = static_cast<double>(FloorModulo(micros, 60 * kMicrosPerSecond)) / 1000;
    const double step = kMillisPerMinute / limits_.ticks_per_minute;
    return std::round(std::round(millis / step) * step) == millis;
  }

  bool FitsSize(std::string_view bytes) const {
    if (bytes.size() < limits_.least_bytes || (limits_.most_bytes > 0 && bytes.size() > limits_.most_bytes))
      return false;
    const size_t most = limits_.most_utf16_units;
    return most == 0 || bytes.size() <= most || CountUtf16Units(bytes) <= most;
  }

  TypedArray WithoutRejected() const {
    const std::shared_ptr<arrow::ArrayData> data = values_.array->data()->Copy();
    const std::shared_ptr<arrow::Buffer> bits = Unwrap(arrow::AllocateEmptyBitmap(data->offset + data->length));
    for (int64_t row = 0; row < data->length; ++row) {
      arrow::bit_util::SetBitTo(bits->mutable_data(), data->offset + row, values_.array->IsValid(row));
    }
    for (const int64_t row : rejected_) arrow::bit_util::ClearBit(bits->mutable_data(), data->offset + row);
    data->buffers[0] = bits;
    data->null_count = arrow::kUnknownNullCount;
    return {values_.type, arrow::MakeArray(data)};
  }

  TypedArray values_;
  const ColumnPlan& plan_;
  const ValueLimits& limits_;
  const Capabilities& target_;
  std::vector<Misfit>& misfits_;
  std::vector<int64_t> rejected_;
};

}  // namespace

TypedArray WithinLimits(TypedArray values, const ColumnPlan& plan, const FitRules& rules,
                        std::vector<Misfit>& misfits) {
  if (values.array->null_count() == values.array->length()) return values;
  return Limiter(std::move(values), plan, rules.target, misfits).Run();
}

void FindRefusedMoments(const TypedArray& source, const ColumnPlan& plan, const FitRules& rules,
                        std::vector<Misfit>& misfits) {
  const auto is_dated = [](const Type& type) { return type.IsMoment() || type.kind == Kind::kDate; };
  const bool is_calculated = plan.survey.origin.empty();
  if (!rules.target.refuses_unstorable_dates || is_calculated || !is_dated(source.type) || !is_dated(plan.column.type))
    return;
  const auto [first, last] = StorableRange(source.type, rules.target);
  const bool checks_digits = source.type.InNanoseconds() && !rules.truncate_timestamps;
  const arrow::ArrayData& data = *source.array->data();
  for (int64_t row = 0; row < data.length; ++row) {
    if (source.array->IsNull(row)) continue;
    const int64_t units =
        source.type.kind == Kind::kDate ? data.GetValues<int32_t>(1)[row] : data.GetValues<int64_t>(1)[row];
    const bool is_outside = units < first || units > last;
    if (!is_outside && !(checks_digits && units % 1000 != 0)) continue;
    const std::string problem =
        is_outside ? OutsideYears(rules.target)
                   : "has digits below the microsecond; `timestampPrecision: truncate` accepts losing them";
    misfits.emplace_back(MisfitAt(source, row, plan, problem)).is_fatal = true;
  }
}

}  // namespace lade

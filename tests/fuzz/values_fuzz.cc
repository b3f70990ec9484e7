#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "model/value_text.h"
#include "shape/fitting/converter.h"
#include "shape/inference.h"
#include "shape/surveying.h"
#include "shape/values/list.h"
#include "support.h"

namespace lade::fuzz {
namespace {

// The value in Lade's own spelling; nothing if the type cannot hold it.
std::optional<std::string> Read(std::string_view text, const ColumnPlan& plan, const FitRules& rules) {
  const std::vector<char> exact(text.begin(), text.end());
  const BlockColumn column{.cells = {Cell::Of(CellKind::kText, {exact.data(), exact.size()})}};
  std::vector<Misfit> misfits;
  const TypedArray values = ConvertColumn(column, plan, rules, misfits);
  // Targets have 24:00:00, which Arrow does not.
  Require(values.type.kind == Kind::kTime || values.array->ValidateFull().ok(), "the array is valid");
  Require(values.array->IsNull(0) != misfits.empty(), "a value is either read or refused");
  return misfits.empty() ? std::optional(TextOf(values, 0)) : std::nullopt;
}

std::optional<std::string> Read(std::string_view text, const Type& type, const Spelling& spelling,
                                const SpellingSettings& settings = {}) {
  return Read(text, {.column = {"c", type}, .spelling = spelling}, {.spelling = settings, .is_final = true});
}

void CheckList(const std::string& text, const Type& item) {
  const ColumnPlan plan{.column = {.type = Type::Of(Kind::kText),
                                   .opaque = true,
                                   .item = std::make_shared<const Column>(Column{"c", item})}};
  const FitRules rules{.target = {.text_holds_nul = false}, .is_final = true};
  const std::optional<std::string> list = Read(text, plan, rules);
  Require(!list || Read(*list, plan, rules) == list, "a list that is read reads back the same: " + text);
}

void CheckBothSpellings(const std::string& text) {
  const auto items_of = [](const std::string& list) {
    Arena arena;
    std::vector<std::string> items;
    for (const ListItem& item : ReadList(list, arena).value_or(std::vector<ListItem>())) {
      items.emplace_back(item.value.text());
    }
    return items;
  };
  const std::string array = ListAsArray(text, Kind::kText);
  if (array == text) return;
  Require(items_of(array) == items_of(text), "an array has the items of its list: " + text);
  Require(items_of(ArrayAsList(array, Kind::kText)) == items_of(text), "a list has the items of its array: " + text);
  Require(items_of(ArrayAsList(ListAsArray(text, Kind::kJson), Kind::kJson)) == items_of(text),
          "an array of JSON gives its list back: " + text);
}

void CheckEveryType(const std::string& text) {
  static const std::vector<std::string> types = Split(
      "bool int16 int32 int64 float double decimal(12,2) decimal(38,0) decimal(60,30) decimal text(9) binary date "
      "time time(9) timestamp timestamp(9) timestamptz interval uuid json",
      ' ');
  for (const std::string& name : types) {
    const Type type = ParseType(name, {});
    if (type.kind != Kind::kJson && type.kind != Kind::kBinary) CheckList(text, type);
    for (const auto& value : {Read(text, type, {NumberStyle::kPoint, DateOrder::kMonthFirst}),
                              Read(text, type, {NumberStyle::kComma, DateOrder::kDayFirst}, {.time_zone = "+02:00"}),
                              Read(text, type, {}, {.date_format = "%d %b %Y %H:%M"})}) {
      Require(!value || Read(*value, type, {}) == value,
              fmt::format("what is read as {} reads back the same: {}", name, text));
    }
  }
}

void CheckInferredType(const std::string& text) {
  ColumnSurvey survey;
  Observe(Cell::Of(CellKind::kText, text), {}, survey);
  const Spelling spelling = ChooseSpelling(survey, {}, {}, false);
  const Type type = InferType(survey, spelling, kMaxPackedDigits);
  // A year or a fraction of a second can be past what any timestamp holds.
  if (type.HasSeconds() || type.kind == Kind::kDate) return;
  Require(Read(text, type, spelling).has_value(), "a value fits the type that it suggests: " + text);
}

}  // namespace
}  // namespace lade::fuzz

// Each line of the input is a CSV field, for the readers of numbers, dates, times and the other types.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const std::string& line : lade::Split(lade::fuzz::AsText(data, size), '\n')) {
    if (line.empty() || !lade::IsUtf8(line)) continue;
    lade::fuzz::CheckEveryType(line);
    lade::fuzz::CheckInferredType(line);
    lade::fuzz::CheckBothSpellings(line);
  }
  return 0;
}

// The replay of the seeds is linked without libFuzzer.
extern "C" [[gnu::weak]] size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

// Changes one line and drops the others, which would only be checked again.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  const std::vector<std::string> lines = lade::Split(lade::fuzz::AsText(data, size), '\n');
  const std::string line = lines.empty() ? "" : lines[seed % lines.size()];
  std::ranges::copy(line, data);
  return LLVMFuzzerMutate(data, line.size(), most);
}

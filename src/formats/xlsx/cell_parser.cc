#include "formats/xlsx/cell_parser.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "formats/xlsx/damage.h"
#include "formats/xlsx/numbers.h"

namespace lade::xlsx {
namespace {

void SpellBoolean(std::string_view stored, SheetCell& cell) {
  const bool is_true = stored == "1" || EqualsIgnoringAsciiCase(stored, "true");
  if (!is_true && stored != "0" && !EqualsIgnoringAsciiCase(stored, "false")) {
    throw Damaged(Excerpt(stored) + " is stored as a boolean, but is none");
  }
  cell.kind = CellKind::kBoolean;
  cell.text = is_true ? "true" : "false";
}

}  // namespace

void CellParser::Begin(const XmlElement& cell) {
  child_depth_ = cell.depth + 1;
  type_ = cell.Attribute("t").value_or("n");
  style_ = ParseWhole(cell.Attribute("s").value_or("0")).value_or(0);
  has_value_ = has_formula_ = has_inline_ = false;
  value_.clear();
  formula_.clear();
  inline_.Clear();
}

void CellParser::OnStart(const XmlElement& element) {
  if (element.depth > child_depth_) {
    if (child_ == Child::kInline) inline_.OnStart(element);
  } else if (element.name == "v") {
    if (std::exchange(has_value_, true)) throw Damaged("a cell has two values");
    child_ = Child::kValue;
  } else if (element.name == "f") {
    has_formula_ = true;
    child_ = Child::kFormula;
  } else if (element.name == "is") {
    has_inline_ = true;
    child_ = Child::kInline;
  }
}

void CellParser::OnEnd(const XmlElement& element) {
  if (element.depth == child_depth_) child_ = Child::kOther;
  if (child_ == Child::kInline) inline_.OnEnd(element);
}

void CellParser::OnText(std::string_view text) {
  switch (child_) {
    case Child::kValue: value_ += text; break;
    case Child::kFormula: formula_ += text; break;
    case Child::kInline: inline_.OnText(text); break;
    case Child::kOther: break;
  }
}

// Libraries that cannot calculate write an empty <v> after a formula. Only text can really be empty.
bool CellParser::HasStoredValue() const { return has_value_ && (IsText() || !Trim(value_).empty()); }

void CellParser::Spell(SheetCell& cell) {
  cell.kind = CellKind::kString;
  if (has_inline_) {
    cell.text = inline_.text();
  } else if (!HasStoredValue()) {
    cell.text.assign(formula_.starts_with('=') ? "" : "=").append(formula_);
    DecodeEscapes(cell.text);
  } else if (IsText() || type() == "e") {
    cell.text = value_;
    DecodeEscapes(cell.text);
  } else {
    SpellStored(Trim(value_), cell);
  }
}

void CellParser::SpellStored(std::string_view stored, SheetCell& cell) {
  if (type() == "n" || type().empty()) return SpellNumber(stored, Format(), context_.date_system, cell);
  if (type() == "s") return SpellShared(stored, cell);
  if (type() == "b") return SpellBoolean(stored, cell);
  if (type() == "d") return SpellIsoDate(stored, Format().shown, cell);
  throw Damaged("a cell has the unknown type " + Excerpt(type()));
}

void CellParser::SpellShared(std::string_view stored, SheetCell& cell) {
  const int64_t index = ParseWhole(stored).value_or(-1);
  const auto count = static_cast<int64_t>(context_.strings->size());
  if (index < 0 || index >= count) {
    throw Damaged(fmt::format("the string index {} is out of range, in a table of {}", Excerpt(stored),
                              Counted(count, "string")));
  }
  strings_.Get(static_cast<uint64_t>(index), cell.text);
}

// Without its style there is no telling whether a number is a date. Style 0 needs no styles part.
NumberFormat CellParser::Format() const {
  if (style_ >= 0 && style_ < std::ssize(context_.formats)) return context_.formats[static_cast<size_t>(style_)];
  if (style_ != 0) throw Damaged(fmt::format("the style index {} is out of range", style_));
  return {};
}

}  // namespace lade::xlsx

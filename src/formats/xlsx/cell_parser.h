#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/xlsx/dates.h"
#include "formats/xlsx/number_format.h"
#include "formats/xlsx/rich_text.h"
#include "formats/xlsx/shared_strings.h"
#include "formats/xlsx/workbook.h"
#include "formats/xlsx/xml_parser.h"

namespace lade::xlsx {

// What the cells of every sheet refer to.
struct CellContext {
  DateSystem date_system = DateSystem::k1900;
  std::vector<NumberFormat> formats;
  std::unique_ptr<SharedStrings> strings;
};

// Turns the events inside one <c> element after another into values.
class CellParser final : public XmlHandler {
 public:
  explicit CellParser(const CellContext& context) : context_(context), strings_(*context.strings) {}

  void Begin(const XmlElement& cell);
  void OnStart(const XmlElement& element) override;
  void OnEnd(const XmlElement& element) override;
  void OnText(std::string_view text) override;

  // After the cell's end: false if it has only a style.
  bool HasValue() const { return has_inline_ || HasStoredValue() || has_formula_; }
  void Spell(SheetCell& cell);

 private:
  enum class Child : std::uint8_t { kOther, kValue, kFormula, kInline };

  bool IsText() const { return type() == "str" || type() == "inlineStr"; }
  std::string_view type() const { return type_; }
  bool HasStoredValue() const;
  void SpellStored(std::string_view stored, SheetCell& cell);
  void SpellShared(std::string_view stored, SheetCell& cell);
  NumberFormat Format() const;

  const CellContext& context_;
  SharedStrings::Reader strings_;
  int child_depth_ = 0;
  Child child_ = Child::kOther;
  std::string type_;
  int64_t style_ = 0;
  bool has_value_ = false;
  bool has_formula_ = false;
  bool has_inline_ = false;
  std::string value_;
  std::string formula_;
  RichText inline_;
};

}  // namespace lade::xlsx

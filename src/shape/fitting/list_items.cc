#include "shape/fitting/list_items.h"

#include <arrow/array.h>

#include "model/value_text.h"
#include "shape/fitting/array_builders.h"
#include "shape/values/list.h"

namespace lade {
namespace {

// Every item of a block's lists, in order, as one column.
struct Items {
  BlockColumn column;
  std::vector<std::string_view> spelled;
  std::vector<size_t> rows;
};

// The target rounds and cuts items as it would a column's values. Those that it keeps whole are left to it.
bool IsLeftToTarget(const Column& item) {
  const Kind kind = item.type.kind;
  const bool is_unknown = item.opaque && kind == Kind::kText && item.labels.empty() && item.limits == ValueLimits();
  return is_unknown || kind == Kind::kJson || kind == Kind::kBinary ||
         (kind == Kind::kDecimal && item.type.precision == 0);
}

// No value but text has a quote or a backslash in it, so this spelling serves in both kinds of list.
void Respell(const Items& items, const TypedArray& fitted, std::vector<Cell>& lists, Arena& arena) {
  std::string list;
  for (size_t i = 0; i < items.rows.size();) {
    const size_t row = items.rows[i];
    if (!lists[row].HasValue()) {
      ++i;
      continue;
    }
    const char* rest = lists[row].data;
    list.clear();
    for (; i < items.rows.size() && items.rows[i] == row; ++i) {
      list.append(rest, std::to_address(items.spelled[i].begin())) += '"';
      AppendText(fitted, static_cast<int64_t>(i), list);
      list += '"';
      rest = std::to_address(items.spelled[i].end());
    }
    list.append(rest, lists[row].data + lists[row].size);
    lists[row] = Cell::Of(CellKind::kText, arena.Keep(list));
  }
}

}  // namespace

TypedArray WithItemsFitted(const TypedArray& lists, const ColumnPlan& plan, const FitRules& rules,
                           std::vector<Misfit>& misfits) {
  if (IsLeftToTarget(*plan.column.item)) return lists;
  const auto& texts = static_cast<const arrow::BinaryArray&>(*lists.array);
  Arena arena;
  Items items;
  std::vector<Cell> kept(static_cast<size_t>(texts.length()));
  for (size_t row = 0; row < kept.size(); ++row) {
    if (texts.IsNull(static_cast<int64_t>(row))) continue;
    const std::string_view text = texts.GetView(static_cast<int64_t>(row));
    const std::optional<std::vector<ListItem>> list = ReadList(text, arena);
    if (!list) {
      misfits.push_back(MisfitOf(row, text, plan, "is not a list"));
      continue;
    }
    kept[row] = Cell::Of(CellKind::kText, text);
    for (const ListItem& item : *list) {
      items.column.cells.push_back(item.value);
      items.spelled.push_back(item.spelled);
      items.rows.push_back(row);
    }
  }

  ColumnPlan item_plan{.column = *plan.column.item};
  item_plan.survey.hidden = plan.survey.hidden;
  FitRules item_rules = rules;
  item_rules.is_final = true;
  std::vector<Misfit> refused;
  const TypedArray fitted = ConvertColumn(items.column, item_plan, item_rules, refused);
  for (Misfit& misfit : refused) {
    misfit.row = items.rows[misfit.row];
    if (std::exchange(kept[misfit.row], {}).HasValue()) misfits.push_back(std::move(misfit));
  }
  if (fitted.type.kind != Kind::kText) Respell(items, fitted, kept, arena);
  return StringsFrom(kept, lists.type);
}

}  // namespace lade

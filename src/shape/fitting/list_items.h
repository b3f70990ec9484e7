#pragma once

#include "shape/fitting/converter.h"

namespace lade {

// The lists for an array column, with each item fitted as a value for a column of the item's type would be, and spelled
// so that the target cannot mistake it. A list with an item that does not fit is null, and is listed in `misfits`.
TypedArray WithItemsFitted(const TypedArray& lists, const ColumnPlan& plan, const FitRules& rules,
                           std::vector<Misfit>& misfits);

}  // namespace lade

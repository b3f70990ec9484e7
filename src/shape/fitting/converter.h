#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "model/plan.h"
#include "shape/fitting/value_reader.h"

namespace lade {

// The input has shown something that the plan, made from its start alone, did not foresee.
// The load starts over with a survey of everything.
struct PlanOutdated : std::exception {
  const char* what() const noexcept override { return "the input changed while it was being read"; }
};

struct Misfit {
  size_t row = 0;
  std::string reason;     // Names the column, and the value unless the column is hidden.
  bool is_fatal = false;  // It fails the load, rather than going to quarantine.
};

// `problem` goes on from the value: "is not a list".
Misfit MisfitOf(size_t row, std::string_view value, const ColumnPlan& plan, std::string_view problem);

// A block's column in its planned type. A value that does not fit is null there, and is listed in `misfits`.
TypedArray ConvertColumn(const BlockColumn& source, const ColumnPlan& plan, const FitRules& rules,
                         std::vector<Misfit>& misfits);

}  // namespace lade

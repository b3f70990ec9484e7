#pragma once

#include "engine/run_context.h"

namespace lade {

// A table as a load finds it, and its job as that settles it.
struct StartedTable {
  TableJob job;
  TableFamily family;
  StateEntries state;
};

StartedTable StartTable(const RunContext& run, const TargetSpec& target, const Capabilities& capabilities, Load& load,
                        const SourcedJob& sourced);

bool IsYetToBeMade(const TableFamily& family);
bool IsApproved(const std::vector<std::string>& changes, const StateEntries& state);

}  // namespace lade

#pragma once

#include <memory>
#include <string>

#include "destinations/depot.h"
#include "io/store/stores.h"

namespace lade {

// For a target that only one process can write to. Fitted rows wait in a folder of a store, and the load's own writer
// takes them from there.
std::unique_ptr<Depot> MakeRelayDepot(const StorePath& folder, const std::string& load_id);

}  // namespace lade

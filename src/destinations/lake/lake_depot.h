#pragma once

#include <memory>
#include <string>

#include "destinations/depot.h"
#include "destinations/lake/lakehouse.h"

namespace lade {

// Attempts write the tables' own data files. Those that no version comes to hold are left for a vacuum.
std::unique_ptr<Depot> MakeLakeDepot(std::unique_ptr<lake::Lakehouse> lake, std::string load_id);

}  // namespace lade

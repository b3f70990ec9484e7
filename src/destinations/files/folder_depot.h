#pragma once

#include <memory>

#include "destinations/depot.h"
#include "model/pipeline.h"

namespace lade {

// Attempts write the folder's own files, and the manifest names those of one attempt at each split.
std::unique_ptr<Depot> MakeFolderDepot(const TargetSpec& target, LoadRequest request);

}  // namespace lade

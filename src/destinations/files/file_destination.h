#pragma once

#include <memory>

#include "destinations/destination.h"
#include "model/pipeline.h"

namespace lade {

Capabilities FileCapabilities(const FileTargetSpec& spec);

// For a target whose `files` is set.
std::unique_ptr<Destination> MakeFileDestination(const TargetSpec& target);

}  // namespace lade

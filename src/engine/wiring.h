#pragma once

#include <functional>
#include <memory>

#include "destinations/depot.h"
#include "destinations/destination.h"
#include "model/pipeline.h"
#include "sources/source.h"

namespace lade {

// How the engine reaches sources and targets without knowing their vendors.
struct Wiring {
  std::function<std::unique_ptr<Source>(const Pipeline&)> source;
  std::function<std::unique_ptr<Destination>(const TargetSpec&)> destination;
  // Reads what a target has committed. Throws for a target that cannot be read.
  std::function<std::shared_ptr<DatabaseReader>(const TargetSpec&)> reader;
  // For loads that are spread over processes. Each gives null where only one process can take part.
  std::function<std::unique_ptr<SplitReader>(const SourceSpec&)> split_reader;
  std::function<std::unique_ptr<Depot>(const TargetSpec&, const LoadRequest&)> depot;
};

}  // namespace lade

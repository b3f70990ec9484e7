#pragma once

#include <memory>

#include "destinations/depot.h"
#include "model/pipeline.h"
#include "sql/connection.h"

namespace lade {

// The one place that knows which database vendors there are.
std::unique_ptr<Connection> Connect(const ConnectionSpec& spec, const ConnectOptions& options);
std::unique_ptr<Destination> MakeDestination(const TargetSpec& target, const ConnectOptions& options);
// Whether several processes can use the database at a time.
bool HasServer(const ConnectionSpec& spec);
// Null unless other processes can fill tables that a load then takes its rows from.
std::unique_ptr<Depot> MakeDatabaseDepot(const TargetSpec& target, const LoadRequest& request,
                                         const ConnectOptions& options);

}  // namespace lade

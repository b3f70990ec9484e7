#pragma once

#include <memory>
#include <string>
#include <vector>

#include "destinations/depot.h"
#include "sql/connection.h"

namespace lade {

// Rows wait in shared tables beside the control tables, one for each table of the load, tagged with their attempts.
std::unique_ptr<Depot> MakeSqlDepot(Connector connector, ConnectOptions options, std::string control_schema,
                                    const LoadRequest& request);

// Adds the rows that the parcels have for one of the plan's tables to `into`, and returns how many those are.
// `columns` are as `into` names them.
int64_t InsertParcels(Connection& connection, const std::vector<std::string>& parcels, size_t table,
                      const std::string& into, const std::vector<Column>& columns);

}  // namespace lade

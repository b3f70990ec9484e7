#pragma once

#include <memory>
#include <optional>
#include <string>

#include "config/connections.h"
#include "config/node.h"
#include "destinations/files/folder_overview.h"
#include "model/pipeline.h"
#include "sql/connection.h"

// What the command line and the Python package both do with their arguments.
namespace lade {

// The pipeline of a single load. The rule's name is the table's, or `SCHEMA.*` for several.
Pipeline PipelineOfLoad(const config::Node& source, const config::Node& rule, TargetSpec target,
                        const std::string& control_schema, const config::Connections& connections);

// Why a load does not say what to read, if so. `from` and `query` are the caller's names for those two arguments.
std::optional<std::string> WhySourceIsUnclear(const SourceSpec& source, const config::Node& rule,
                                              const std::string& from, const std::string& query);

// A database, or a lake of whichever format is found there.
TargetSpec TargetAt(const Located& address, const config::Connections& connections);

// Nothing unless the address is that of a folder into which plain files have been loaded.
std::optional<FolderOverview> FolderAt(const Located& address, const config::Connections& connections);

// To look at a target, which is not created if it is missing. A query is in the target's own dialect and names.
std::unique_ptr<Connection> Visit(const TargetSpec& target, ConnectOptions options, bool is_query,
                                  const std::function<void(const std::string&)>& warn);

}  // namespace lade

#include "app/calls.h"

#include <filesystem>

#include "app/lakes.h"
#include "app/vendors.h"
#include "base/secrets.h"
#include "config/file_tree.h"
#include "config/pipeline_file.h"
#include "model/lake_target.h"

namespace lade {

Pipeline PipelineOfLoad(const config::Node& source, const config::Node& rule, TargetSpec target,
                        const std::string& control_schema, const config::Connections& connections) {
  Pipeline pipeline = config::MakeLoad(source, rule, std::move(target), connections);
  TargetSpec& settled = pipeline.targets[0];
  std::optional<TableName>& name = pipeline.rules[0].name;
  if (name && name->name == "*") settled.schema = std::exchange(name, {}).value_or(TableName()).schema;
  settled.table = name;
  settled.control_schema = control_schema;
  return pipeline;
}

std::optional<std::string> WhySourceIsUnclear(const SourceSpec& source, const config::Node& rule,
                                              const std::string& from, const std::string& query) {
  const bool names_table = rule.Find("match") != nullptr;
  if (source.kind == SourceKind::kFile) return names_table ? std::optional(from + " is for a database") : std::nullopt;
  if (names_table == source.database.query.empty()) return std::nullopt;
  return "a database takes exactly one of " + from + " and " + query;
}

TargetSpec TargetAt(const Located& address, const config::Connections& connections) {
  if (std::optional<TargetSpec> lake = FindLake(address, connections)) return std::move(*lake);
  if (NamesFolder(address, connections)) {
    throw UsageError(address.place + " " + Redact(address.text), "there is no Delta or Iceberg table there",
                     "give a table's folder, the one above it, or a database");
  }
  return connections.AtAddress(address);
}

std::optional<FolderOverview> FolderAt(const Located& address, const config::Connections& connections) {
  if (!NamesFolder(address, connections)) return std::nullopt;
  FolderOverview folder(config::ParseFolder(address, connections));
  return folder.has_loads() ? std::optional(std::move(folder)) : std::nullopt;
}

std::unique_ptr<Connection> Visit(const TargetSpec& target, ConnectOptions options, bool is_query,
                                  const std::function<void(const std::string&)>& warn) {
  if (IsLake(target)) {
    const std::optional<ConnectionSpec>& engine = target.files->lake->engine;
    return engine && is_query ? Connect(*engine, {}) : ConnectToLake(target);
  }
  std::error_code ignored;
  if (target.connection.kind == "duckdb" && !std::filesystem::exists(target.connection.url, ignored)) {
    warn(target.connection.url + " does not exist, so this runs on an empty database that is not kept");
  }
  options.may_create = false;
  options.exact_names = is_query;
  return Connect(target.connection, options);
}

}  // namespace lade

#include "app/wiring.h"

#include "app/lakes.h"
#include "app/readers.h"
#include "base/error.h"
#include "destinations/files/file_destination.h"
#include "destinations/files/folder_depot.h"
#include "destinations/lake/lake_depot.h"
#include "destinations/landing/landing_destination.h"
#include "destinations/push/push_destination.h"
#include "engine/dead_letter_box.h"
#include "model/file_target.h"
#include "model/push_target.h"
#include "sources/cdc/cdc_source.h"
#include "sources/database/database_source.h"
#include "sources/file_source.h"
#include "sources/file_splits.h"
#include "sources/service/service_sources.h"
#include "sql/databricks/databricks.h"
#include "sql/snowflake/snowflake.h"

namespace lade {
namespace {

std::unique_ptr<Source> MakeSource(const Pipeline& pipeline, const ConnectOptions& options) {
  if (pipeline.source.kind == SourceKind::kFile) return MakeFileSource(pipeline.source);
  if (pipeline.source.kind == SourceKind::kService) return MakeServiceSource(pipeline.source);
  const DatabaseSourceSpec& spec = pipeline.source.database;
  if (pipeline.source.kind == SourceKind::kCdc) return cdc::MakeSource(spec, pipeline.name, options);
  if (std::error_code ignored;
      spec.connection.kind == "duckdb" && !std::filesystem::exists(spec.connection.url, ignored)) {
    throw UsageError(spec.address, "there is no such file", "check the path");
  }
  ConnectOptions exact = options;
  exact.exact_names = true;
  return std::make_unique<DatabaseSource>(spec, [spec, exact] { return OpenDatabaseReader(spec.connection, exact); });
}

std::unique_ptr<SplitReader> MakeSplitReader(const SourceSpec& source, ConnectOptions options) {
  if (source.kind == SourceKind::kFile) return MakeFileSplitReader(source);
  const ConnectionSpec& connection = source.database.connection;
  if (source.kind != SourceKind::kDatabase || !HasServer(connection)) return nullptr;
  options.exact_names = true;
  return MakeTableSplitReader(source.database, [connection, options](const std::string& snapshot) {
    return OpenDatabaseReader(connection, options, snapshot);
  });
}

std::unique_ptr<Depot> MakeDepot(const TargetSpec& target, const LoadRequest& request, const ConnectOptions& options) {
  if (IsLake(target)) return MakeLakeDepot(OpenLakehouse(target), request.load_id);
  if (!target.files) return target.push ? nullptr : MakeDatabaseDepot(target, request, options);
  const bool is_folder = target.files->form == FileTargetSpec::Form::kFolder && !target.files->landing;
  return is_folder ? MakeFolderDepot(target, request) : nullptr;
}

std::shared_ptr<DatabaseReader> ReadTarget(const TargetSpec& target, const ConnectOptions& options) {
  if (IsLake(target)) return MakeSqlReader(ConnectToLake(target), {.own_tables = "1 = 1"});
  if (target.files || target.push)
    throw UsageError(target.address, "Lade reads back only databases and lake tables", "leave this target out");
  return OpenDatabaseReader(target.connection, options);
}

std::unique_ptr<LandingSite> OpenLandingSite(const ConnectionSpec& spec) {
  return spec.kind == "snowflake" ? OpenSnowflakeStage(spec) : OpenDatabricksVolume(spec);
}

std::unique_ptr<Destination> MakePushDestination(const TargetSpec& target, const ConnectOptions& options) {
  const MachineLock::Patience patience{options.lock_timeout, options.on_wait};
  const auto keep = [=](const push::DeadLetters& letters, const LoadRequest& request) {
    const Wiring wiring = Wire(options);
    DeadLetterBox(target, request.pipeline, wiring, patience).Store(letters, {}, request.warn);
  };
  return push::MakeDestination(target,
                               {[=] { return MakeDestination({target.push->store}, options); }, keep, patience});
}

}  // namespace

Wiring Wire(const ConnectOptions& options) {
  return {.source = [options](const Pipeline& pipeline) { return MakeSource(pipeline, options); },
          .destination =
              [options](const TargetSpec& target) {
                if (target.push) return MakePushDestination(target, options);
                if (IsLake(target)) return OpenLakeDestination(target);
                if (target.files && target.files->landing)
                  return MakeLandingDestination(target, OpenLandingSite(target.connection));
                return target.files ? MakeFileDestination(target) : MakeDestination(target, options);
              },
          .reader = [options](const TargetSpec& target) { return ReadTarget(target, options); },
          .split_reader = [options](const SourceSpec& source) { return MakeSplitReader(source, options); },
          .depot = [options](const TargetSpec& target,
                             const LoadRequest& request) { return MakeDepot(target, request, options); }};
}

}  // namespace lade

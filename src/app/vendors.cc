#include "app/vendors.h"

#include <algorithm>
#include <array>

#include "app/lakes.h"
#include "base/error.h"
#include "destinations/sql/sql_depot.h"
#include "destinations/sql/sql_destination.h"
#include "destinations/staged/clickhouse/clickhouse_destination.h"
#include "destinations/staged/kusto/kusto_destination.h"
#include "sql/athena/athena.h"
#include "sql/bigquery/bigquery.h"
#include "sql/clickhouse/clickhouse.h"
#include "sql/databricks/databricks.h"
#include "sql/duckdb/duckdb.h"
#include "sql/kusto/kusto.h"
#include "sql/motherduck/motherduck.h"
#include "sql/mysql/mysql.h"
#include "sql/odbc/odbc.h"
#include "sql/postgres/postgres.h"
#include "sql/redshift/redshift.h"
#include "sql/snowflake/snowflake.h"
#include "sql/sqlserver/fabric.h"
#include "sql/sqlserver/sqlserver.h"
#include "sql/staging/staging_area.h"

namespace lade {
namespace {

struct Vendor {
  std::string_view kind;
  decltype(&Connect) connect;
  decltype(&MakeSqlDestination) protocol = MakeSqlDestination;
  std::string_view needed_staging;  // An example of `bulkStaging`, if it takes rows in no other way.
};

constexpr auto kVendors = std::to_array<Vendor>({
    {"athena", ConnectToAthena},
    {"bigquery", ConnectToBigQuery, MakeSqlDestination, "{kind: gcs, bucket: NAME}"},
    {"clickhouse", ConnectToClickHouse, MakeClickHouseDestination},
    {"databricks", ConnectToDatabricks},
    {"duckdb", ConnectToDuckDb},
    {"fabric", ConnectToFabric, MakeSqlDestination, "{kind: azure, account: NAME, container: NAME}"},
    {"kusto", ConnectToKusto, MakeKustoDestination},
    {"lake", ConnectToLakeAddress},
    {"motherduck", ConnectToMotherDuck},
    {"mysql", ConnectToMySql},
    {"odbc", ConnectToOdbc},
    {"postgres", ConnectToPostgres},
    {"redshift", ConnectToRedshift},
    {"snowflake", ConnectToSnowflake},
    {"sqlserver", ConnectToSqlServer},
});

const Vendor& VendorOf(const ConnectionSpec& spec) {
  const auto* found = std::ranges::find(kVendors, spec.kind, &Vendor::kind);
  if (found == kVendors.end()) throw UsageError("kind " + spec.kind, "it is no database");
  return *found;
}

Connector ConnectorFor(const ConnectionSpec& spec) {
  return [spec](const ConnectOptions& options) { return Connect(spec, options); };
}

}  // namespace

std::unique_ptr<Connection> Connect(const ConnectionSpec& spec, const ConnectOptions& options) {
  return VendorOf(spec).connect(spec, options);
}

std::unique_ptr<Destination> MakeDestination(const TargetSpec& target, const ConnectOptions& options) {
  if (const std::string example(VendorOf(target.connection).needed_staging);
      !example.empty() && !BulkStagingOf(target.connection)) {
    throw UsageError(target.address,
                     "this warehouse reads its rows from a store of yours, and the connection names none",
                     "write the connection as an object, with `bulkStaging: " + example + "`");
  }
  return VendorOf(target.connection).protocol(ConnectorFor(target.connection), options, target.control_schema);
}

bool HasServer(const ConnectionSpec& spec) { return spec.kind != "duckdb" && spec.kind != "lake"; }

std::unique_ptr<Depot> MakeDatabaseDepot(const TargetSpec& target, const LoadRequest& request,
                                         const ConnectOptions& options) {
  if (!HasServer(target.connection) || VendorOf(target.connection).protocol != MakeSqlDestination) return nullptr;
  return MakeSqlDepot(ConnectorFor(target.connection), options, target.control_schema, request);
}

}  // namespace lade

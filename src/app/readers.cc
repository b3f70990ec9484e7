#include "app/readers.h"

#include "app/vendors.h"
#include "sql/athena/athena.h"
#include "sql/bigquery/bigquery.h"
#include "sql/clickhouse/clickhouse_catalog.h"
#include "sql/databricks/databricks.h"
#include "sql/kusto/kusto.h"
#include "sql/postgres/postgres_reader.h"
#include "sql/redshift/redshift.h"
#include "sql/snowflake/snowflake.h"
#include "sql/sqlserver/fabric.h"

namespace lade {
namespace {

ReadingDialect ReadingDialectOf(const std::string& kind) {
  if (kind == "bigquery") return bigquery::Reading();
  if (kind == "fabric") return sqlserver::FabricReading();
  if (kind == "kusto") return kusto::Reading();
  if (kind == "redshift") return redshift::Reading();
  if (kind == "duckdb" || kind == "motherduck")
    return {.snapshot = {"BEGIN"}, .own_tables = "table_catalog = current_database()"};
  if (kind == "databricks") return DatabricksReading();
  if (kind == "snowflake") return SnowflakeReading();
  if (kind == "lake") return {.no_snapshot = "each table of a lake has versions of its own", .own_tables = "1 = 1"};
  if (kind == "mysql") {
    return {.snapshot = {"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
                         "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"},
            .schemas_are_databases = true,
            .own_tables = "table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')"};
  }
  if (kind == "clickhouse") {
    return {.no_snapshot = "ClickHouse has no snapshots",
            .schemas_are_databases = true,
            .own_tables = "lower(table_schema) NOT IN ('system', 'information_schema')",
            .key_of = clickhouse::UniqueKeyOf};
  }
  if (kind == "odbc") {
    return {.no_snapshot = "ODBC has no way to ask for one that every database honours",
            .own_tables = "lower(table_schema) NOT IN ('information_schema', 'pg_catalog', 'sys')"};
  }
  return {.snapshot = {"SET TRANSACTION ISOLATION LEVEL SNAPSHOT", "BEGIN TRANSACTION"},
          .snapshot_test = "SELECT 1 FROM sys.databases WHERE database_id = DB_ID() AND snapshot_isolation_state = 1",
          .no_snapshot = "the database does not have ALLOW_SNAPSHOT_ISOLATION on",
          .own_tables = "1 = 1"};
}

}  // namespace

std::unique_ptr<DatabaseReader> OpenDatabaseReader(const ConnectionSpec& spec, ConnectOptions options,
                                                   const std::string& snapshot) {
  options.may_create = false;
  if (spec.kind == "athena") return OpenAthenaReader(spec);
  if (spec.kind == "postgres") return postgres::OpenReader(spec, options, snapshot);
  return MakeSqlReader(Connect(spec, options), ReadingDialectOf(spec.kind));
}

}  // namespace lade

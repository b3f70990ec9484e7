#include "destinations/lake/lake_connection.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <list>

#include "base/hash.h"
#include "base/text.h"
#include "destinations/lake/planned_table.h"
#include "destinations/lake/table_view.h"
#include "io/temporary.h"
#include "sql/duckdb/duckdb_connection.h"

namespace lade::lake {
namespace {

class LakeCatalog : public Catalog {
 public:
  explicit LakeCatalog(Lakehouse& lake) : lake_(&lake) {}

  std::string DefaultSchema() override { return std::string(kDefaultSchema); }
  std::optional<std::string> FindSchema(const std::string& schema) override { return lake_->ResolveSchema(schema); }
  std::string WhyCannotCreate(const std::string& /*schema*/) override { return "SQL only reads lake tables"; }

  std::optional<lade::Table> Describe(const TableName& name) override {
    const LakeTable& table = lake_->Open(lake_->Resolve(name)).Refresh();
    return table.exists() ? std::optional(lake::Describe(table, std::nullopt)) : std::nullopt;
  }

  std::vector<std::string> NamesIn(const std::string& schema, const std::string& prefix) override {
    return lake_->TablesIn(schema, prefix);
  }

  std::vector<std::string> SchemasWith(const std::string& table) override {
    std::vector<std::string> schemas = lake_->Schemas();
    std::erase_if(schemas, [&](const std::string& schema) { return !lake_->Open({schema, table}).Refresh().exists(); });
    return schemas;
  }

 private:
  Lakehouse* lake_;
};

class LakeConnection final : public duck::DuckDbConnection {
 public:
  explicit LakeConnection(std::unique_ptr<Lakehouse> lake)
      : DuckDbConnection(std::make_shared<duck::Database>(
            "", std::map<std::string, std::string>{{"temp_directory", TemporaryFolder() / ("lade-" + NewId())}})),
        lake_(std::move(lake)),
        catalog_(*lake_) {
    set_dialect(duck::DuckDbDialect("memory"));
  }

  Catalog& catalog() override { return catalog_; }
  void Commit() override { Rollback(); }
  // Otherwise CREATE TABLE would seem to work, and its table would be gone with the process.
  void Begin() override { session().Run("BEGIN TRANSACTION READ ONLY"); }

  int64_t Stream(const std::string& sql, ResultSink& sink) override {
    AddViewsFor(sql);
    const Transaction transaction(*this);
    return DuckDbConnection::Stream(sql, sink);
  }

 private:
  // Reading every table's metadata for each query would be slow, so only those are read whose names it may hold.
  void AddViewsFor(const std::string& sql) {
    const std::string text = AsciiLower(ReplaceAll(sql, "\"\"", "\""));
    const auto mentions = [&](std::string_view name) { return text.find(AsciiLower(name)) != std::string::npos; };
    const bool lists_all = std::ranges::any_of(std::array{"tables", "information_schema", "duckdb_"}, mentions);
    if (schemas_.empty() && (lists_all || text.find('.') != std::string::npos)) schemas_ = lake_->Schemas();
    for (const std::string& schema : schemas_.empty() ? std::vector{catalog_.DefaultSchema()} : schemas_) {
      if (!lists_all && schema != kDefaultSchema && !mentions(schema)) continue;
      for (const std::string& name : lake_->NamesIn(schema)) {
        if ((lists_all || mentions(name)) && seen_.insert({schema, name}).second) AddView(lake_->Open({schema, name}));
      }
    }
  }

  void AddView(LakeTable& table) {
    if (!table.Refresh().exists()) return;
    const std::string function = fmt::format("lake_table_{}", views_.size());
    views_.emplace_back(session(), function, table);
    session().Run(fmt::format("CREATE SCHEMA IF NOT EXISTS {}; CREATE VIEW IF NOT EXISTS {} AS FROM {}()",
                              dialect().QuoteSchema(table.name().schema), dialect().Qualify(table.name()), function));
  }

  std::unique_ptr<Lakehouse> lake_;
  std::list<TableView> views_;
  LakeCatalog catalog_;
  std::vector<std::string> schemas_;
  std::set<TableName> seen_;
};

}  // namespace

std::unique_ptr<Connection> ConnectToLake(std::unique_ptr<Lakehouse> lake) {
  return std::make_unique<LakeConnection>(std::move(lake));
}

}  // namespace lade::lake

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/duckdb/database.h"
#include "sql/connection.h"
#include "sql/duckdb/duckdb_catalog.h"
#include "sql/duckdb/duckdb_dialect.h"

namespace lade::duck {

// A session of the embedded DuckDB, whether its database is a file or MotherDuck's.
class DuckDbConnection : public Connection {
 public:
  const Dialect& dialect() const override { return dialect_; }
  Catalog& catalog() override { return catalog_; }

  int64_t Stream(const std::string& sql, ResultSink& sink) override;
  void Begin() override { session_.Run("BEGIN"); }
  void Rollback() noexcept override;
  void Lock(const std::string& /*name*/, LockMode /*mode*/) override {}
  std::unique_ptr<BulkLoader> OpenBulk(const std::string& table, std::vector<Column> columns) override;
  bool AdvanceSequence(const Column& column, int64_t highest) override;

 protected:
  explicit DuckDbConnection(std::shared_ptr<const Database> database)
      : database_(std::move(database)), session_(*database_) {}

  virtual size_t InsertThreads() const { return 1; }
  Session& session() { return session_; }
  void set_dialect(DuckDbDialect dialect) { dialect_ = std::move(dialect); }

 private:
  std::shared_ptr<const Database> database_;
  Session session_;
  DuckDbDialect dialect_{""};
  DuckDbCatalog catalog_{*this};
};

}  // namespace lade::duck

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "sql/deferred/deferred_changes.h"
#include "sql/sqlserver/link.h"
#include "sql/sqlserver/sqlserver_catalog.h"

namespace lade::sqlserver {

// Synapse or Fabric. Neither has locks to ask for, or can alter a table within a transaction, so rows go into working
// tables and one short transaction moves them on.
class WarehouseConnection : public Connection {
 public:
  Catalog& catalog() override { return catalog_; }

  int64_t Stream(const std::string& sql, ResultSink& sink) override { return deferred_.Stream(sql, sink); }
  int64_t CountedChange(const std::string& sql, const std::string& count) override {
    return deferred_.CountedChange(sql, count);
  }
  void Begin() override { deferred_.Begin(); }
  void Commit() override { deferred_.Commit(); }
  void Rollback() noexcept override { deferred_.Rollback(); }
  void WorkIn(const std::string& schema) override { deferred_.WorkIn(schema); }
  void Lock(const std::string& /*name*/, LockMode /*mode*/) override {}
  bool HasLocks() const override { return false; }
  bool TakeTurn(const Turn& turn) override { return deferred_.TakeTurn(turn); }

  // Each of the warehouse's distributions numbers its rows by itself.
  bool AdvanceSequence(const Column& /*column*/, int64_t /*highest*/) override { return false; }

 protected:
  // `table_options` follow the name of a table that is made from a query.
  WarehouseConnection(std::unique_ptr<Link> link, const ConnectOptions& options,
                      std::function<std::unique_ptr<Connection>()> reconnect, std::string_view table_options);

  odbc::Session& session() { return link_->session(); }
  TableName NameWorkingTable() { return deferred_.NameWorkingTable(); }

 private:
  int64_t RunNow(const std::string& sql, ResultSink& sink);
  bool RunTogether(const Fence& fence, const Statements& statements);
  void Abandon();
  void Shield(const std::function<void()>& work);

  std::unique_ptr<Link> link_;
  SqlServerCatalog catalog_{*this, link_->default_schema(), true};
  bool is_shielded_ = false;
  DeferredChanges deferred_;
};

}  // namespace lade::sqlserver

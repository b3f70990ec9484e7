#pragma once

#include <string>

#include "sql/deferred/deferred_changes.h"
#include "sql/web/polled_connection.h"

namespace lade::web {

// A warehouse whose transaction is one script.
class DeferringConnection : public PolledConnection {
 public:
  int64_t Stream(const std::string& sql, ResultSink& sink) final { return deferred_.Stream(sql, sink); }
  int64_t CountedChange(const std::string& sql, const std::string& count) final {
    return deferred_.CountedChange(sql, count);
  }
  void Begin() final { deferred_.Begin(); }
  bool TakeTurn(const Turn& turn) final { return deferred_.TakeTurn(turn); }
  void Commit() final { deferred_.Commit(); }
  void Rollback() noexcept final { deferred_.Rollback(); }
  void WorkIn(const std::string& schema) final { deferred_.WorkIn(schema); }

 protected:
  // `reconnect` makes another connection like this one.
  DeferringConnection(Service service, const ConnectOptions& options,
                      std::function<std::unique_ptr<Connection>()> reconnect);

  // As in DeferredChanges::Engine.
  virtual int64_t RunNow(const std::string& sql, ResultSink& sink) { return PolledConnection::Stream(sql, sink); }
  virtual bool RunTogether(const Fence& fence, const Statements& statements) = 0;
  virtual std::string CopyWorkingTable(const Dialect::Staging& copy, const std::string& original) const {
    return copy.create + " AS SELECT * FROM " + original;
  }

  TableName NameWorkingTable() { return deferred_.NameWorkingTable(); }
  // For a COPY, which cannot be kept. `fill` puts the rows into a working table with these columns, which is `table`
  // itself if that is one, and returns their number. The commit then adds them to `table`.
  int64_t FillThroughWorkingTable(const std::string& table, const std::vector<Column>& columns,
                                  const std::function<int64_t(const std::string& working)>& fill);

 private:
  void Shield(const std::function<void()>& work);

  DeferredChanges deferred_;
};

}  // namespace lade::web

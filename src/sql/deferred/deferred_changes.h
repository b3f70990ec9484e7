#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "sql/connection.h"
#include "sql/deferred/lease.h"

namespace lade {

// The transactions of a connection whose engine should get each one whole: one that cannot keep a transaction open, or
// whose open transactions have no locks and do not see what others commit. Its DDL must not be transactional.
//
// Within a transaction, INSERT, UPDATE, DELETE and TRUNCATE are kept for Commit. All else runs at once, and so does
// whatever fills or thins out a working table: one named `_stg_` and 32 hexadecimal digits, which the transaction has
// created and which goes when it ends. Loads take turns by a lease, so nothing that one has read changes meanwhile.
//
// A connection passes its methods of the same names on to these. A transaction that changes rows must take the turn.
class DeferredChanges {
 public:
  struct Engine {
    RunNow run;
    // Runs the fence and then the statements in one transaction, unless the lease is lost: then it returns false, or
    // throws, with nothing changed. An error that leaves the outcome open must be of the kind kConnectionLost.
    std::function<bool(const Fence& fence, const Statements& statements)> run_together;
    // The statement that creates a working table with the columns and rows of another.
    std::function<std::string(const Dialect::Staging& copy, const std::string& original)> copy;
    std::function<std::unique_ptr<Connection>()> reconnect;
    // Runs work that an interrupt must not stop. If it is not set, the work just runs.
    std::function<void(const std::function<void()>&)> shield;
  };

  // `connection` is used for its dialect and its catalog.
  DeferredChanges(Connection& connection, Engine engine, ConnectOptions options)
      : connection_(connection), engine_(std::move(engine)), options_(std::move(options)) {}

  void Begin() { is_open_ = true; }
  bool TakeTurn(const Turn& turn);
  int64_t Stream(const std::string& sql, ResultSink& sink);
  int64_t CountedChange(const std::string& sql, const std::string& count);
  void Commit();
  void Rollback() noexcept;
  void WorkIn(const std::string& schema) { schema_ = schema; }

  // A new working table, which the caller creates by a statement or in any other way. TakeTurn or WorkIn comes first.
  TableName NameWorkingTable();
  // Whether a change to the table would run now, rather than be kept.
  bool ChangesAtOnce(const std::string& table) const {
    return !is_open_ || std::ranges::count(working_tables_, table) > 0;
  }

 private:
  int64_t RunNow(const std::string& sql, ResultSink& sink);
  int64_t RunNow(const std::string& sql);
  void NoteCreation(std::string_view sql);
  std::optional<std::string> WorkingTableChangedBy(std::string_view sql) const;
  void PreserveForKept(const std::string& working_table);
  void ThrowIfTurnIsLost(const Error& error);
  void Shielded(const std::function<void()>& work) const;

  Connection& connection_;
  Engine engine_;
  ConnectOptions options_;
  bool is_open_ = false;
  std::string schema_;  // Of the control tables.
  std::optional<Lease> lease_;
  Statements kept_;
  std::vector<std::string> working_tables_;  // Ready for use in statements.
};

}  // namespace lade

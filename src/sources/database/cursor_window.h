#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "sources/database/cursor_state.h"
#include "sources/source.h"
#include "sql/reader.h"

namespace lade {

// The rows of one source table that are new since its saved cursor, or that a backfill asks for.
class CursorWindow {
 public:
  // `name` is what the table's position is saved under. Asks the source for its highest value.
  CursorWindow(Connection& connection, const std::string& from, const SourceColumn& cursor, std::string name,
               const ExtractRequest& request);

  // For the same rows in another process, from what ForSplits gave.
  explicit CursorWindow(std::string_view packed);
  std::string ForSplits() const;
  // What a pass there has found, and the taking in of that here.
  std::string Findings() const;
  void Gather(const std::string& findings);

  const std::string& column() const { return next_.column; }
  const std::vector<std::string>& conditions() const { return conditions_; }
  // To be selected after the columns, and handed to Sift.
  const std::string& mark() const { return mark_; }
  const std::vector<Removal>& removals() const { return removals_; }

  // `columns` are those that are read.
  void StartPass(const std::vector<std::string>& columns);
  // Which of a block's records were loaded before; empty if none was. Safe to call from several threads.
  std::vector<bool> Sift(const RecordBlock& block, std::span<const std::vector<Cell>> cells);
  // Once a pass has ended.
  void Save(const StateEntries& saved, StateChanges& changes) const;

 private:
  void FindNew(Connection& connection, const std::string& from, const std::string& lookback);
  void FindBackfill(const Dialect& dialect, const Backfill& range);
  std::string Compare(const Dialect& dialect, std::string_view how, const std::optional<std::string>& value) const;
  bool TakeKnown(const Digest& digest, bool is_unset);

  std::string name_;
  std::string quoted_;
  bool appends_ = false;
  bool is_backfill_ = false;
  std::vector<std::string> keys_;
  CursorState old_;
  CursorState next_;
  std::vector<std::string> conditions_;
  std::string mark_;
  std::vector<Removal> removals_;

  std::vector<size_t> old_identity_;
  std::vector<size_t> next_identity_;
  std::mutex mutex_;
  std::vector<bool> met_tied_;
  std::vector<bool> met_unset_;
};

}  // namespace lade

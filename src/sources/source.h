#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/warnings.h"
#include "formats/selection.h"
#include "model/plan.h"
#include "model/record_block.h"
#include "model/state.h"

namespace lade {

// Has other processes run SplitReader::Scout on each errand, and gives their reports in the same order.
using Scouts = std::function<std::vector<std::string>(const std::vector<std::string>& errands)>;

struct SplitRequest {
  const Selection& selection;
  Warnings& warnings;
  size_t slots = 1;         // How many splits can be read at a time.
  int64_t split_bytes = 0;  // Of files; zero to choose.
  Scouts scouts;
};

// The records that one load takes from a source. They can be read any number of times, and are the same each time.
class Extract {
 public:
  virtual ~Extract() = default;

  // Nothing is new since the saved position.
  virtual bool is_idle() const = 0;
  // What its blocks' `source_bytes` add up to.
  virtual int64_t total_bytes() const = 0;
  // The reader must outlive its pieces and their blocks.
  virtual std::unique_ptr<PieceReader> Read(const Selection& selection) const = 0;
  // The position after these records. It may be known only once a pass has reached its end.
  virtual StateChanges position() const = 0;
  // Stored rows that these records take the place of: all of them, or some.
  virtual bool empties() const { return false; }
  virtual std::vector<Removal> removals() const { return {}; }

  // Divides the records, in source order, among splits for SplitReader::Open. None if only this process can read them.
  virtual std::vector<std::string> Divide(const SplitRequest& /*request*/) { return {}; }
  // What a pass over a split has learnt about the position, and the taking in of that by the extract that was divided.
  virtual std::string findings() const { return {}; }
  virtual void Gather(const std::vector<std::string>& /*findings*/) {}
};

// A source, in a process that works for the one which has divided its records.
class SplitReader {
 public:
  virtual ~SplitReader() = default;
  virtual std::string Scout(const std::string& /*errand*/, Warnings& /*warnings*/) { return {}; }
  virtual std::unique_ptr<Extract> Open(const std::string& split, Warnings& warnings) = 0;
};

class DatabaseReader;

// Where earlier loads put a source table's values, unchanged.
struct StoredRows {
  DatabaseReader* reader = nullptr;
  TableName table;
  std::map<std::string, Column> columns;  // By their names in the source.
};

// A range of cursor values to load again; the start is in it, and the end is not.
struct Backfill {
  std::optional<std::string> since;
  std::optional<std::string> until;
};

// Columns go by their names in the source.
struct ExtractRequest {
  std::vector<std::string> tables;  // Several for a fan-in.
  Mode mode = Mode::kAppend;
  bool keeps_position = false;
  StateEntries saved;
  bool starts_over = false;     // Take everything, whatever was saved.
  bool is_single_load = false;  // Other sources may keep their positions under the same name.
  bool is_combined = false;
  bool is_to_be_divided = false;  // So its position need not be known until then.
  std::vector<std::string> keys;  // With the columns that a calculated key is made from.
  std::string cursor;
  std::string lookback;
  std::optional<Backfill> backfill;
  std::function<std::optional<StoredRows>()> stored;
};

// One table of one target, for a source that must know them all before any is loaded.
struct Subscription {
  ExtractRequest request;
  std::shared_ptr<const Selection> selection;
  bool excludes_at_reader = false;
  bool is_loaded = true;  // False if this run leaves it out.
};

// A source whose records arrive over time, in batches that each end where a transaction of the source does.
class ChangeStream {
 public:
  struct Batch {
    std::set<std::string> changed;  // Source tables.
    // Every table is to be loaded, changed or not, and Acknowledge then called.
    bool is_checkpoint = true;
    bool has_caught_up = false;  // With the source as it was at the start.
    bool is_outdated = false;    // Tables or columns have come or gone, so the stream must start again.
  };

  virtual ~ChangeStream() = default;
  // Keeps other runs of the pipeline out, so that saved positions stay as they are.
  virtual void Claim() = 0;
  // Refuses, before it changes anything at the source, whatever would not work. A dry run only checks.
  virtual void Start(const std::vector<Subscription>& subscriptions, bool dry_run, Warnings& warnings) = 0;
  // From now on, the source's extracts give this batch.
  virtual Batch Receive(bool follows) = 0;
  // Every target has committed every table up to the end of the batch.
  virtual void Acknowledge() = 0;
};

// What rules can match a source table by.
struct SourceTable {
  TableName name;  // The schema is empty unless the source is a database.
  bool is_in_default_schema = true;
  bool needs_schema = false;   // A pattern must name its schema.
  bool is_named_only = false;  // No glob takes it.
  bool is_database_table = false;
  bool declares_key = false;        // KeyOf gives it, as it does a database table's.
  std::vector<DeclaredType> types;  // What a source of untyped records says about them.
};

class Source {
 public:
  virtual ~Source() = default;

  virtual std::vector<std::string> Tables() const = 0;
  virtual SourceTable Describe(const std::string& table) const { return {.name = {.name = table}}; }
  virtual std::vector<std::string> KeyOf(const std::string& /*table*/) { return {}; }
  // Throws if the source is plainly not there, so that a typo is found before a target is opened.
  virtual void Check(const std::vector<std::string>& tables) const = 0;
  // Does all that may wait on the outside, such as reading a pipe to its end, before any lock is taken.
  // A table is named once for each target that takes it.
  virtual void Prepare(const std::vector<std::string>& tables) = 0;
  // The same for a source that must know the saved positions first. It is told what Open will be asked, unless another
  // run gets in between, and may afterwards know more about its tables.
  virtual bool fetches_ahead() const { return false; }
  virtual void Fetch(const std::vector<ExtractRequest>& /*requests*/, Warnings& /*warnings*/) {}
  // A source that learns of its tables only by fetching has them noted beside the positions, and recalls them first.
  virtual bool knows_tables() const { return true; }
  virtual void Recall(const std::vector<std::string>& /*tables*/) {}
  virtual std::unique_ptr<Extract> Open(const ExtractRequest& request, Warnings& warnings) = 0;
  virtual ChangeStream* changes() { return nullptr; }
};

}  // namespace lade

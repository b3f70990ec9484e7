#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/plan.h"
#include "model/result.h"
#include "model/state.h"

namespace lade {

struct LoadRequest {
  std::string pipeline;
  std::string run_id;
  std::string load_id;
  std::vector<TableName> tables;
  bool has_position = false;
  // Appends that change no schema may run side by side; every other load needs its tables to itself.
  bool exclusive = true;
  bool dry_run = false;      // Only look: take no lock and create nothing.
  bool finishes_run = true;  // Only a run's last load makes its run id a no-op.
  bool strict = false;       // Fail rather than set rows aside.
  bool is_spread = false;    // Other processes stage rows for it, in a Depot.
  // For trouble that does not undo the load, such as tidying up after its commit.
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

struct EncodedBlock {
  virtual ~EncodedBlock() = default;
};

// Takes the rows of one table and its children.
class BlockWriter {
 public:
  virtual ~BlockWriter() = default;
  // Safe to call from any thread.
  virtual std::unique_ptr<EncodedBlock> Encode(FittedBlock block) const = 0;
  // In source order.
  virtual void Write(std::unique_ptr<EncodedBlock> block) = 0;
};

// Writes them within a load.
class TableWriter : public BlockWriter {
 public:
  // Takes the rows of these parcels, which the target's own Depot has staged, as if they had been written here.
  virtual void Adopt(const std::vector<std::string>& /*parcels*/) {
    throw std::logic_error("this target has no depot");
  }
  // Applies the mode. The root's result comes first.
  virtual std::vector<TableResult> Finish(std::vector<std::string>& warnings) = 0;
};

struct QuarantinedRecord {
  std::string id;
  std::string raw;
  std::string reason;
  std::string file;
  int64_t row_number = 0;
  std::string format;
  std::string source_table;
  bool has_key = false;
  bool is_superseded = false;
  std::string quarantined_at;
};

// One all-or-nothing change to a target. Destroying it before Commit leaves the target as it was.
class Load {
 public:
  virtual ~Load() = default;

  virtual bool IsExclusive() const = 0;
  // Whether this run has already finished here.
  virtual bool AlreadyCommitted() = 0;

  virtual TableFamily Inspect(const TableJob& job) = 0;
  virtual bool HoldsValues(const TableName& table, const std::string& column) = 0;
  virtual StateEntries ReadState(const TableName& table) = 0;
  virtual void ChangeState(const TableName& table, const StateChanges& changes) = 0;
  // Oldest first.
  virtual void ReadQuarantine(const TableName& table, const std::function<void(const QuarantinedRecord&)>& take) = 0;

  // Creates and alters what the plan says. The plan must outlive the writer.
  virtual std::unique_ptr<TableWriter> Write(const LoadPlan& plan, const TableFamily& family) = 0;
  // What Write would do, without doing it.
  virtual TablePreview Preview(const LoadPlan& plan) = 0;

  // A target that cannot take rows back holds them until every table is written. It sends them now, just before the
  // commit, and puts what came of that into the tables' results.
  using OnSent = std::function<void(const TableName& table, int64_t rows, int64_t of_rows)>;
  virtual void Send(std::vector<TableResult>& /*results*/, const OnSent& /*on_sent*/) {}
  // Writes a receipt for each result. Returns only if the load is committed, also when the reply was lost.
  virtual void Commit(const std::vector<TableResult>& results) = 0;
};

class Destination {
 public:
  virtual ~Destination() = default;
  virtual const Capabilities& capabilities() = 0;
  virtual std::string DefaultSchema() = 0;
  // One at a time.
  virtual std::unique_ptr<Load> Begin(const LoadRequest& request) = 0;
};

}  // namespace lade

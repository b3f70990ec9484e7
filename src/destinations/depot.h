#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "destinations/destination.h"

namespace lade {

// Of a load that other processes stage for, nothing tells whether it has died.
inline constexpr std::chrono::days kLongestSpreadLoad{7};

// One try at a split. No two have the same tag.
struct Attempt {
  size_t split = 0;
  int64_t tag = 0;
};

// Stages the rows of one attempt. It is given no quarantined record.
class SplitWriter : public BlockWriter {
 public:
  // Gives the attempt's parcel: what the load must know to take these rows, and no other attempt's.
  virtual std::string Finish() = 0;
};

// Where the rows of one load wait until it commits. Each process that takes part has its own, made from the same
// request. No reader of the target's tables counts what is in it.
class Depot {
 public:
  virtual ~Depot() = default;

  virtual bool Takes(const LoadPlan& /*plan*/) { return true; }
  // Puts back the functions that capabilities lose on their way to another process, if fitting needs them.
  virtual void Restore(Capabilities& /*capabilities*/) {}
  // The plan must outlive the writer.
  virtual std::unique_ptr<SplitWriter> Stage(const LoadPlan& plan, const Attempt& attempt) = 0;
  // Within the load: one parcel for each split, in source order.
  virtual void Deliver(const std::vector<std::string>& parcels, TableWriter& writer) { writer.Adopt(parcels); }
  // Once the load is over, however it has ended. It never takes what a commit has, or may yet have.
  virtual void Clear() = 0;
};

}  // namespace lade

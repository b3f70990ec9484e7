#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "destinations/destination.h"
#include "sql/connection.h"

namespace lade {

// The ways into a table and its children, over one connection.
class Lanes {
 public:
  static constexpr size_t kLargeBatch = size_t{32} << 20U;

  // `prepare` is called before a lane's first rows are sent. Where switching tables makes the server catch up first,
  // the root streams and the others wait until they come to `batch_bytes`.
  explicit Lanes(std::function<void(size_t lane)> prepare, size_t batch_bytes = kLargeBatch)
      : prepare_(std::move(prepare)), batch_bytes_(batch_bytes) {}

  // The root's comes first. Null for a table that gets no rows.
  void Add(std::unique_ptr<BulkLoader> loader) { lanes_.push_back({std::move(loader)}); }

  // Safe to call from any thread. There is a table for each lane.
  std::unique_ptr<EncodedBlock> Encode(std::vector<FittedTable> tables) const;
  void Write(std::unique_ptr<EncodedBlock> block);
  void Finish();

  int64_t rows(size_t lane) const { return lanes_[lane].rows; }

 private:
  struct Lane {
    std::unique_ptr<BulkLoader> loader;
    std::vector<std::unique_ptr<Payload>> waiting;
    int64_t rows = 0;
    bool is_prepared = false;
  };

  void SendWaiting(size_t lanes);

  std::function<void(size_t)> prepare_;
  size_t batch_bytes_;
  std::vector<Lane> lanes_;
  size_t waiting_bytes_ = 0;
};

}  // namespace lade

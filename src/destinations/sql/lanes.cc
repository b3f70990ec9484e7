#include "destinations/sql/lanes.h"

#include <utility>

namespace lade {
namespace {

struct Payloads : EncodedBlock {
  // One for each lane; null where the block has no rows.
  std::vector<std::unique_ptr<Payload>> payloads;
  std::vector<int64_t> rows;
};

}  // namespace

std::unique_ptr<EncodedBlock> Lanes::Encode(std::vector<FittedTable> tables) const {
  auto encoded = std::make_unique<Payloads>();
  for (size_t i = 0; i < lanes_.size(); ++i) {
    const int64_t rows = encoded->rows.emplace_back(tables[i].rows);
    encoded->payloads.push_back(rows == 0 ? nullptr : lanes_[i].loader->Encode(std::move(tables[i])));
  }
  return encoded;
}

void Lanes::Write(std::unique_ptr<EncodedBlock> block) {
  auto& encoded = static_cast<Payloads&>(*block);
  for (size_t i = 0; i < lanes_.size(); ++i) {
    if (!encoded.payloads[i]) continue;
    lanes_[i].rows += encoded.rows[i];
    if (i > 0) waiting_bytes_ += encoded.payloads[i]->bytes;
    lanes_[i].waiting.push_back(std::move(encoded.payloads[i]));
  }
  const bool is_full = waiting_bytes_ >= batch_bytes_;
  SendWaiting(is_full ? lanes_.size() : 1);
  if (is_full) waiting_bytes_ = 0;
}

void Lanes::Finish() {
  SendWaiting(lanes_.size());
  for (const Lane& lane : lanes_) {
    if (lane.loader) lane.loader->Finish();
  }
}

void Lanes::SendWaiting(size_t lanes) {
  for (size_t i = 0; i < lanes; ++i) {
    Lane& lane = lanes_[i];
    if (!lane.waiting.empty() && !std::exchange(lane.is_prepared, true)) prepare_(i);
    for (std::unique_ptr<Payload>& payload : std::exchange(lane.waiting, {})) lane.loader->Send(std::move(payload));
  }
}

}  // namespace lade

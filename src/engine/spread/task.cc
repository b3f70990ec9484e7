#include "engine/spread/task.h"

#include <arrow/util/byte_size.h>

#include <bit>

#include "base/error.h"
#include "base/process.h"
#include "destinations/relay_depot.h"
#include "engine/spread/orders.h"
#include "shape/fitting/converter.h"

namespace lade {
namespace {

// Quarantined records go back with the answer, so that one process writes them all.
class QuarantineKeeper : public BlockWriter {
 public:
  QuarantineKeeper(BlockWriter& rows, std::vector<FittedTable>& kept) : rows_(rows), kept_(kept) {}

  std::unique_ptr<EncodedBlock> Encode(FittedBlock block) const override {
    auto both = std::make_unique<Both>();
    both->quarantined = std::exchange(block.quarantine, {});
    both->rows = rows_.Encode(std::move(block));
    return both;
  }

  void Write(std::unique_ptr<EncodedBlock> block) override {
    constexpr int64_t kMostBytes = int64_t{256} << 20U;
    auto& both = static_cast<Both&>(*block);
    for (const TypedArray& column : both.quarantined.columns) bytes_ += arrow::util::TotalBufferSize(*column.array);
    if (bytes_ > kMostBytes) {
      throw Error("a split", "its quarantined records come to more than the limit of 256 MiB",
                  "correct the records, or load on one machine; --strict names the first");
    }
    if (both.quarantined.rows > 0) kept_.push_back(std::move(both.quarantined));
    rows_.Write(std::move(both.rows));
  }

 private:
  struct Both : EncodedBlock {
    std::unique_ptr<EncodedBlock> rows;
    FittedTable quarantined;
  };

  BlockWriter& rows_;
  std::vector<FittedTable>& kept_;
  int64_t bytes_ = 0;
};

// Positive, and exact in any of the ways in which a database may take a number.
int64_t NewTag() { return static_cast<int64_t>(std::bit_cast<std::array<uint64_t, 2>>(HashOf(NewId()))[0] >> 11U); }

void Stage(const Task& task, Orders& orders, const Extract& extract, const Wiring& wiring, Answer& answer) {
  StagingOrders& staging = orders.staging;
  if (!staging.machine.empty() && staging.machine != ThisMachine()) {
    throw UsageError(staging.target.address, "only the driver can write to it, so executors need a place to leave rows",
                     "give `staging` a store, or a folder that every machine has under the same path");
  }
  const std::unique_ptr<Depot> own = wiring.depot(staging.target, staging.request);
  if (own) own->Restore(staging.capabilities);
  const std::unique_ptr<Depot> relay =
      staging.relay ? MakeRelayDepot(*staging.relay, staging.request.load_id) : nullptr;
  const std::unique_ptr<SplitWriter> writer = (relay ? relay : own)->Stage(staging.plan, {task.index, NewTag()});
  QuarantineKeeper keeper(*writer, answer.quarantined);

  const Shaper shaper(orders.shaping);
  const std::unique_ptr<PieceReader> reader = shaper.Read(extract);
  const Fitter fitter(staging.plan, staging.capabilities,
                      {staging.request.load_id, orders.shaping.started_micros, task.index});
  answer.tally =
      MoveRows([&] { return reader->Next(); }, fitter, &keeper, task.threads,
               [&](const Tally& so_far) { CheckQuarantine(so_far, staging.plan, staging.request.strict, false); });
  answer.parcel = writer->Finish();
  answer.fit = FitOf(staging.plan);
  answer.findings = extract.findings();
}

}  // namespace

std::string DoTask(const Task& task, const Wiring& wiring) {
  Orders orders = UnpackOrders(task.orders);
  Warnings warnings;
  orders.staging.request.warn = [&](const std::string& message) { warnings.Add(message); };
  if (!task.run_id.empty()) orders.staging.request.run_id = task.run_id;
  Answer answer;
  try {
    const std::unique_ptr<SplitReader> source = task.rows == nullptr ? wiring.split_reader(orders.source) : nullptr;
    if (orders.work == Orders::Work::kScout) {
      answer.report = source->Scout(task.split, warnings);
    } else {
      const std::unique_ptr<Extract> opened = source ? source->Open(task.split, warnings) : nullptr;
      const Extract& extract = opened ? *opened : *task.rows;
      if (orders.work == Orders::Work::kStage) {
        Stage(task, orders, extract, wiring, answer);
      } else {
        answer.surveyed = SurveyShaped(extract, orders.shaping, orders.work == Orders::Work::kSurveyAll, task.threads);
      }
    }
  } catch (const PlanOutdated&) {
    answer = {.is_outdated = true};
  }
  answer.warnings = warnings.WithTopics();
  return PackAnswer(answer);
}

}  // namespace lade

#include "engine/spread/spread_load.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "destinations/relay_depot.h"
#include "io/temporary.h"
#include "model/file_target.h"
#include "model/lake_target.h"
#include "shape/fitting/converter.h"

namespace lade {
namespace {

// Every executor can reach the store of a table that readers can.
bool HasOwnFolder(const TargetSpec& target) { return IsLake(target) && !target.files->lake->catalog; }

}  // namespace

SpreadLoad::SpreadLoad(const RunContext& run, const TargetSpec& target, LoadRequest request)
    : run_(run), target_(target), request_(std::move(request)) {
  if (cluster().has_rows) request_.load_id = cluster().load_id;
  stamp_ = LoadStamp::Now(request_.load_id);
  request_.is_spread = true;
  own_ = run.wiring.depot(target, request_);
  request_.is_spread = own_ != nullptr;
  relay_is_local_ = !cluster().staging && !HasOwnFolder(target);
  const StorePath temporary{LocalConnection(TemporaryFolder())};
  relay_folder_ =
      cluster().staging.value_or(relay_is_local_ ? temporary : StorePath{target.connection, target.files->key});
  relay_ = MakeRelayDepot(relay_folder_, request_.load_id);
}

SpreadLoad::~SpreadLoad() {
  // After an interrupt too, since no later load would know for days that this one is over.
  const bool was_interrupted = InterruptRequested();
  ForgetInterrupt();
  for (Depot* depot : {own_.get(), relay_.get()}) {
    try {
      if (depot != nullptr) depot->Clear();
    } catch (const std::exception& problem) {
      run_.warnings.Add(fmt::format("what executors staged for load {} is left for a later one to remove: {}",
                                    request_.load_id, problem.what()));
    }
  }
  if (was_interrupted) RequestInterrupt();
}

std::vector<Answer> SpreadLoad::Run(Orders orders, const std::vector<std::string>& splits) const {
  if (!cluster().has_rows) orders.source = run_.pipeline.source;
  std::vector<Answer> answers;
  for (const std::string& packed : cluster().run(PackOrders(std::move(orders)), splits)) {
    const Answer& answer = answers.emplace_back(UnpackAnswer(packed));
    if (answer.is_outdated) throw PlanOutdated();
    for (const auto& [topic, message] : answer.warnings) run_.warnings.Add(topic, message);
  }
  return answers;
}

StagingOrders SpreadLoad::OrdersFor(const LoadPlan& plan, const Capabilities& capabilities) const {
  StagingOrders orders{target_, request_, plan, capabilities};
  if (own_ && own_->Takes(plan)) return orders;
  orders.relay = relay_folder_;
  if (relay_is_local_) orders.machine = ThisMachine();
  return orders;
}

}  // namespace lade

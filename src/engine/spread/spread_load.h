#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/run_context.h"
#include "engine/spread/cluster.h"
#include "engine/spread/orders.h"

namespace lade {

// A load whose rows a cluster stages. It is rehearsed without any lock, which gives the cluster its orders. Once the
// rows are staged it runs as any other, under the same id, and checks that they still fit.
//
// However it ends, destroying it clears what was staged.
class SpreadLoad {
 public:
  SpreadLoad(const RunContext& run, const TargetSpec& target, LoadRequest request);
  ~SpreadLoad();
  SpreadLoad(const SpreadLoad&) = delete;
  SpreadLoad& operator=(const SpreadLoad&) = delete;

  const LoadRequest& request() const { return request_; }
  const LoadStamp& stamp() const { return stamp_; }
  const Cluster& cluster() const { return *run_.options.cluster; }
  Warnings& warnings() const { return run_.warnings; }

  // Throws PlanOutdated if an answer says so.
  std::vector<Answer> Run(Orders orders, const std::vector<std::string>& splits) const;
  StagingOrders OrdersFor(const LoadPlan& plan, const Capabilities& capabilities) const;
  Depot& DepotOf(const StagingOrders& orders) const { return orders.relay ? *relay_ : *own_; }

 private:
  const RunContext& run_;
  const TargetSpec& target_;
  LoadRequest request_;
  LoadStamp stamp_;
  std::unique_ptr<Depot> own_;  // The target's, if it has one.
  StorePath relay_folder_;
  bool relay_is_local_ = false;
  std::unique_ptr<Depot> relay_;
};

}  // namespace lade

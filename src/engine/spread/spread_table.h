#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/spread/spread_load.h"

namespace lade {

// One table of a spread load: its splits, and what the cluster has made of them.
class SpreadTable {
 public:
  // Null if only this process can read the records.
  static std::unique_ptr<SpreadTable> Of(const SpreadLoad& load, std::unique_ptr<Extract> extract,
                                         const Selection& selection);
  SpreadTable(const SpreadLoad& load, std::unique_ptr<Extract> extract, std::vector<std::string> splits)
      : load_(load), extract_(std::move(extract)), splits_(std::move(splits)) {}

  const Extract& extract() const { return *extract_; }
  // The cluster is asked only once for each.
  Surveyed SurveyOf(const Shaping& shaping, bool whole);

  void Order(const Shaping& shaping, const LoadPlan& plan, const Capabilities& capabilities);
  // Does nothing without an order. May throw PlanOutdated.
  void Stage();
  const Tally& tally() const { return tally_; }

  // Throws a conflict unless the rows have been staged, and fit this plan.
  void CheckPlan(const LoadPlan& plan) const;
  void Deliver(TableWriter& writer);

 private:
  Surveyed Ask(const Shaping& shaping, bool whole) const;

  const SpreadLoad& load_;
  std::unique_ptr<Extract> extract_;
  std::vector<std::string> splits_;
  std::map<std::pair<Digest, bool>, Surveyed> surveys_;
  std::optional<Orders> orders_;
  std::vector<Answer> answers_;
  Tally tally_;
};

}  // namespace lade

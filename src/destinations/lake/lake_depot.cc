#include "destinations/lake/lake_depot.h"

#include <algorithm>

#include "destinations/lake/capabilities.h"
#include "destinations/lake/family_load.h"

namespace lade {
namespace lake {
namespace {

class LakeSplitWriter : public SplitWriter {
 public:
  LakeSplitWriter(Lakehouse& lake, const LoadPlan& plan, const std::string& load_id) : family_(lake, plan, load_id) {}

  std::unique_ptr<EncodedBlock> Encode(FittedBlock block) const override { return family_.Encode(std::move(block)); }
  void Write(std::unique_ptr<EncodedBlock> block) override { family_.Write(*block); }
  std::string Finish() override { return family_.HandOver(); }

 private:
  FamilyLoad family_;
};

class LakeDepot : public Depot {
 public:
  LakeDepot(std::unique_ptr<Lakehouse> lake, std::string load_id)
      : lake_(std::move(lake)), load_id_(std::move(load_id)) {}

  // Which rows of a merge are written is known only to the process that has seen them all.
  bool Takes(const LoadPlan& plan) override {
    const auto has_place = [](const TablePlan& table) { return table.existing.has_value(); };
    return !plan.staged && (!lake_->format().traits().chooses_places || std::ranges::all_of(plan.tables, has_place));
  }

  void Restore(Capabilities& capabilities) override {
    for (auto& [column, check] : capabilities.text_checks) check = WhyNoPartitionValue;
  }

  std::unique_ptr<SplitWriter> Stage(const LoadPlan& plan, const Attempt& /*attempt*/) override {
    for (const TablePlan& table : plan.tables) lake_->Open(table.name).Refresh();
    return std::make_unique<LakeSplitWriter>(*lake_, plan, load_id_);
  }

  void Clear() override {}

 private:
  std::unique_ptr<Lakehouse> lake_;
  std::string load_id_;
};

}  // namespace
}  // namespace lake

std::unique_ptr<Depot> MakeLakeDepot(std::unique_ptr<lake::Lakehouse> lake, std::string load_id) {
  return std::make_unique<lake::LakeDepot>(std::move(lake), std::move(load_id));
}

}  // namespace lade

#include "destinations/files/family_parts.h"

namespace lade {

FamilyParts::FamilyParts(const FolderContext& context, const LoadPlan& plan, const std::string& mark)
    : folders_(context, plan) {
  constexpr int64_t kHeldBytes = int64_t{128} << 20U;  // Shared by a table and its children.
  const std::string& load_id = context.request.load_id;
  const std::string stem = "part-" + load_id + "-" + mark;
  for (size_t i = 0; i < plan.tables.size(); ++i) {
    parts_.emplace_back(
        PartOrders{.writing = context.spec.writing,
                   .columns = folders_.tables()[i].columns(),
                   .partition_by = i == 0 ? folders_.partition_by() : std::vector<size_t>(),
                   .folder = folders_.FolderOf(i) + (context.spec.folder_per_load ? "load-" + load_id + "/" : ""),
                   .stem = stem,
                   .part_bytes = context.spec.part_bytes,
                   .most_held_bytes = kHeldBytes / std::ssize(plan.tables),
                   .place = "table " + plan.tables[i].name.ToString()},
        context.log.BeginWriting());
  }
}

std::unique_ptr<FamilyParts::Block> FamilyParts::Encode(FittedBlock block) const {
  auto encoded = std::make_unique<Block>();
  encoded->tables.resize(parts_.size());
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (block.tables[i].rows > 0) encoded->tables[i] = parts_[i].Encode(*folders_.tables()[i].Arrange(block.tables[i]));
  }
  encoded->quarantine = std::move(block.quarantine);
  return encoded;
}

void FamilyParts::Write(Block& block) {
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (block.tables[i].rows > 0) parts_[i].Write(std::move(block.tables[i]));
  }
}

}  // namespace lade

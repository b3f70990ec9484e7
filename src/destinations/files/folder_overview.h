#pragma once

#include <functional>
#include <string>
#include <vector>

#include "destinations/destination.h"
#include "destinations/files/manifest.h"
#include "destinations/sql/overview.h"
#include "io/store/stores.h"

namespace lade {

// What the latest manifests in a folder of plain files say.
class FolderOverview {
 public:
  explicit FolderOverview(const StorePath& folder);

  bool has_loads() const { return !manifests_.empty(); }
  // A manifest keeps neither the mode of a load nor how much it has quarantined.
  Overview Read(size_t most_loads) const;
  // Oldest first. Throws if there is no such table.
  void ReadQuarantine(const std::string& table, const std::function<void(const QuarantinedRecord&)>& take) const;

 private:
  std::shared_ptr<ObjectStore> store_;
  std::string folder_;
  std::vector<Manifest> manifests_;  // One for each pipeline.
};

}  // namespace lade

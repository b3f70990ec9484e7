#include "destinations/lake/capabilities.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"

namespace lade::lake {

Capabilities LakeCapabilities(const FormatTraits& traits) {
  return {.name = traits.name,
          .max_name_bytes = kLongestName,
          .max_columns = kMaxColumns + 16,  // Lade's own are not the source's.
          .holds_nested = true,
          .holds_infinite_dates = false,
          .forbidden_in_names = traits.forbidden_in_names,
          .forbidden_in_table_names = std::string(kUnsafeInFolders)};
}

std::string WhyNoPartitionValue(std::string_view text) {
  if (text == "__HIVE_DEFAULT_PARTITION__") return "is how readers of partitions spell NULL";
  return text.empty() ? "is empty, which a partition cannot tell from NULL" : "";
}

Capabilities CapabilitiesFor(const LakeTable& table) {
  const FormatTraits& traits = table.format().traits();
  Capabilities capabilities = LakeCapabilities(traits);
  std::vector<std::string> partitions = table.spec().partition_by;
  const Shape& shape = table.snapshot().shape;
  for (const Field& field : shape.fields) {
    if (!field.name_in_files.empty() || field.name.find_first_of(traits.forbidden_in_names) != std::string::npos) {
      capabilities.forbidden_in_names.clear();
    }
    if (table.spec().partition_by.empty() && std::ranges::count(shape.partition_by, field.id) > 0) {
      partitions.push_back(field.name);
    }
  }
  for (const std::string& column : traits.holds_empty_partition ? std::span<std::string>() : std::span(partitions)) {
    capabilities.text_checks[FoldName(column)] = WhyNoPartitionValue;
  }
  return capabilities;
}

}  // namespace lade::lake

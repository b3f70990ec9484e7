#pragma once

#include <string>
#include <string_view>

#include "destinations/lake/lakehouse.h"
#include "model/table.h"

namespace lade::lake {

Capabilities LakeCapabilities(const FormatTraits& traits);
// What a table can hold depends on how it is partitioned, and on how it names its columns.
Capabilities CapabilitiesFor(const LakeTable& table);
// Its one kind of text check.
std::string WhyNoPartitionValue(std::string_view text);

}  // namespace lade::lake

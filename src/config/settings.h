#pragma once

#include <chrono>

#include "config/node.h"
#include "model/pipeline.h"

namespace lade::config {

// May stand at the top level, in a target, in `defaults` and in a table rule.
const Keys& SettingKeys();
TableSettings ParseSettings(const Node& node);

// Whether `excludeAt`, which a source may give too, says `reader`.
std::optional<bool> ParseExcludeAt(const Node& node);

// 90 (seconds), 500ms, 30s, 10m, 2h or 1d.
std::chrono::milliseconds ParseDuration(const Node& node);

// In bytes: 500KB, 128MiB or 1GB.
int64_t ParseSize(const Node& node);

}  // namespace lade::config

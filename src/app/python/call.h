#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string>
#include <string_view>

#include "config/node.h"
#include "engine/run_options.h"
#include "engine/spread/cluster.h"
#include "model/pipeline.h"
#include "sql/connection.h"

// What the arguments of a call from Python mean.
namespace lade::python {

// A setting as python/lade/_settings.py gives it: its key, its place, its form, and its text or its children.
config::Node ToNode(nanobind::handle given);
std::string TextOf(const config::Node& call, std::string_view key);
bool IsSet(const config::Node& call, std::string_view key);

Pipeline PipelineOf(const config::Node& call);
RunOptions RunOptionsOf(const config::Node& call);
ConnectOptions ConnectOptionsOf(const config::Node& call);
// Without its `run`.
std::optional<Cluster> ClusterOf(const config::Node& call);

// Safe to call without the GIL.
void Log(const char* level, const std::string& message);

}  // namespace lade::python

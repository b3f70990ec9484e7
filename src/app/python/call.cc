#include "app/python/call.h"

#include <nanobind/stl/string.h>

#include "app/calls.h"
#include "base/secrets.h"
#include "config/file_target.h"
#include "config/file_tree.h"
#include "config/pipeline_file.h"
#include "config/settings.h"

namespace lade::python {

namespace nb = nanobind;
using config::Node;

Node ToNode(nb::handle given) {
  Node node{.form = static_cast<Node::Form>(nb::cast<int>(given[2])),
            .place = nb::cast<std::string>(given[1]),
            .key = nb::cast<std::string>(given[0]),
            .is_quoted = nb::cast<bool>(given[4])};
  if (node.form == Node::Form::kScalar) {
    const auto text = nb::cast<nb::bytes>(given[3]);
    node.written.assign(text.c_str(), text.size());
  } else {
    for (const nb::handle child : given[3]) node.children.push_back(ToNode(child));
  }
  return node;
}

std::string TextOf(const Node& call, std::string_view key) {
  const Node* node = call.Find(key);
  return node == nullptr ? "" : node->Name();
}

bool IsSet(const Node& call, std::string_view key) { return call.Find(key) != nullptr && call.Find(key)->Truth(); }

void Log(const char* level, const std::string& message) {
  const nb::gil_scoped_acquire held;
  const std::string text = Redact(message);
  nb::module_::import_("logging").attr("getLogger")("lade").attr(level)(
      "%s", nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace")));
}

RunOptions RunOptionsOf(const Node& call) {
  RunOptions options{.run_id = TextOf(call, "run_id"),
                     .full_refresh = IsSet(call, "full_refresh"),
                     .strict = IsSet(call, "strict"),
                     .follow = IsSet(call, "follow"),
                     .dry_run = IsSet(call, "plan")};
  if (const Node* only = call.Find("only")) {
    for (const Node* table : only->Items()) options.only.push_back(table->Name());
  }
  Backfill range;
  if (call.Find("since") != nullptr) range.since = TextOf(call, "since");
  if (call.Find("until") != nullptr) range.until = TextOf(call, "until");
  if (range.since || range.until) options.backfill = range;
  if (options.backfill && options.full_refresh) {
    throw UsageError("full_refresh", "it cannot be limited by since or until", "give one or the other");
  }
  if (!options.dry_run) options.on_start = [](const std::string& id) { Log("info", "run " + id); };
  options.on_notice = [](const std::string& notice) { Log("info", notice); };
  return options;
}

ConnectOptions ConnectOptionsOf(const Node& call) {
  ConnectOptions options{.may_create = !IsSet(call, "plan")};
  if (const Node* timeout = call.Find("lock_timeout")) options.lock_timeout = config::ParseDuration(*timeout);
  options.on_wait = [](const std::string& what) { Log("warning", "waiting for " + what); };
  return options;
}

Pipeline PipelineOf(const Node& call) {
  const std::string environment = TextOf(call, "env");
  if (const Node* pipeline = call.Find("pipeline")) {
    if (pipeline->form == Node::Form::kScalar) return config::ReadPipeline(pipeline->Name(), environment);
    pipeline->Require("name", "add one: the position is kept under it");
    return config::ParsePipeline(*pipeline, {}, environment);
  }
  const config::Connections connections({}, environment);
  const Node& rule = call.Require("rule", {});
  Pipeline pipeline = PipelineOfLoad(
      call.Require("source", {}), rule,
      config::ParseLoadTarget({TextOf(call, "target"), "target"}, call.Require("files", {}), connections),
      TextOf(call, "control_schema"), connections);
  if (const auto why = WhySourceIsUnclear(pipeline.source, rule, "from_table", "query")) {
    throw UsageError("lade.load", *why);
  }
  const TargetSpec& target = pipeline.targets[0];
  if (IsSet(call, "is_given") && !target.table && !target.files) {
    throw UsageError("lade.load", "rows from Python have no name to give their table", "add table=NAME");
  }
  return pipeline;
}

std::optional<Cluster> ClusterOf(const Node& call) {
  const Node* given = call.Find("cluster");
  if (given == nullptr) return std::nullopt;
  Cluster cluster{.has_rows = IsSet(call, "is_given"), .load_id = TextOf(*given, "load_id")};
  if (const Node* slots = given->Find("slots")) cluster.slots = std::stoul(slots->Name());
  if (const Node* size = given->Find("split_size")) cluster.split_bytes = config::ParseSize(*size);
  if (const Node* staging = given->Find("staging")) {
    cluster.staging = config::ParseFolder(staging->Where(), config::Connections({}, TextOf(call, "env")));
  }
  return cluster;
}

}  // namespace lade::python

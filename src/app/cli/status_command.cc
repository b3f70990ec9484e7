#include <fmt/format.h>

#include "app/calls.h"
#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/lakes.h"
#include "app/result_json.h"
#include "app/vendors.h"
#include "base/text.h"
#include "config/pipeline_file.h"
#include "destinations/sql/overview.h"
#include "model/push_target.h"
#include "sources/cdc/slot.h"
#include "sources/database/cursor_state.h"
#include "sql/postgres/replication.h"

namespace lade::cli {
namespace {

std::string IsoTime(const std::string& utc) { return ReplaceAll(utc, " ", "T") + "Z"; }
std::string ToTheSecond(const std::string& utc) { return ReplaceAll(utc.substr(0, utc.find('.')), "T", " "); }

// As of the moment that it was saved.
Json ToJson(const Overview::Position& position) {
  Json json = {{"pipeline", position.pipeline}, {"table", position.table}, {"updatedAt", IsoTime(position.updated_at)}};
  const StateEntries entries = {{position.key, position.entry}};
  const std::string source = position.key.substr(position.key.find(':') + 1);
  if (const auto cursor = CursorState::From(entries, source)) {
    json.update(
        {{"source", source}, {"cursor", cursor->column}, {"value", cursor->value ? Json(*cursor->value) : Json()}});
  } else if (const auto log = cdc::LogState::From(entries, source)) {
    json.update({{"source", source},
                 {"lsn", postgres::FormatLsn(log->lsn)},
                 {"lagBytes", log->lag_bytes},
                 {"retainedWalBytes", log->retained_bytes}});
  } else {
    json["files"] = position.files;
  }
  return json;
}

std::string LagIn(const Json& json) {
  return fmt::format("lag {}, retained WAL {}", Counted(json["lagBytes"], "byte"),
                     Counted(json["retainedWalBytes"], "byte"));
}

std::string Described(const Overview::Position& position) {
  const Json json = ToJson(position);
  if (json.contains("files")) return Counted(position.files, "file");
  if (json.contains("lsn")) return fmt::format("{}, {}", json["lsn"].get<std::string>(), LagIn(json));
  return json["cursor"].get<std::string>() +
         (json["value"].is_null() ? " has no value yet" : " = " + json["value"].get<std::string>());
}

// As the source has it now.
Json SlotOf(const Pipeline& pipeline, const Arguments& arguments) {
  const std::unique_ptr<Connection> source = Connect(pipeline.source.database.connection, OptionsOf(arguments, false));
  const cdc::Slot slot(*source, pipeline.source.database.slot, pipeline.name);
  const std::optional<cdc::SlotStatus> status = slot.Status();
  if (!status || status->is_lost) return {{"name", slot.name()}, {"state", status ? "lost" : "missing"}};
  return {{"name", slot.name()},
          {"state", status->is_active ? "active" : "idle"},
          {"lagBytes", status->lag_bytes},
          {"retainedWalBytes", status->retained_bytes}};
}

Overview OverviewOf(const TargetSpec& target, const Arguments& arguments, size_t most_loads) {
  if (IsPlainFiles(target)) return FolderOverview({target.connection, target.files->key}).Read(most_loads);
  return ReadOverview(
      *(IsLake(target) ? ConnectToLake(target) : Connect(target.connection, OptionsOf(arguments, false))), most_loads);
}

Overview OverviewOf(const Pipeline& pipeline, const Arguments& arguments, size_t most_loads) {
  std::vector<TargetSpec> databases;
  const auto add = [&](const TargetSpec& given) {
    const TargetSpec target = given.push ? TargetSpec{given.push->store} : given;
    const auto is_it = [&](const TargetSpec& other) {
      return other.connection == target.connection && (!target.files || other.address == target.address);
    };
    const bool keeps_state =
        !target.files || (target.files->form == FileTargetSpec::Form::kFolder && !target.files->landing);
    if (keeps_state && std::ranges::none_of(databases, is_it)) databases.push_back(target);
  };
  std::ranges::for_each(pipeline.targets, add);
  for (const TableRule& rule : pipeline.rules) {
    if (rule.target) add(*rule.target);
  }
  Overview all;
  const auto is_its = [&](const auto& item) { return item.pipeline == pipeline.name; };
  for (const TargetSpec& database : databases) {
    const Overview one = OverviewOf(database, arguments, most_loads);
    std::ranges::copy_if(one.loads, std::back_inserter(all.loads), is_its);
    std::ranges::copy_if(one.positions, std::back_inserter(all.positions), is_its);
    std::ranges::copy_if(one.pending, std::back_inserter(all.pending), is_its);
    std::ranges::copy(one.quarantines, std::back_inserter(all.quarantines));
  }
  return all;
}

Json ToJson(const Overview& overview) {
  Json json = {{"loads", Json::array()},
               {"positions", Json::array()},
               {"quarantine", Json::array()},
               {"pending", Json::array()}};
  for (const Overview::Receipt& load : overview.loads) {
    json["loads"].push_back({{"loadedAt", IsoTime(load.loaded_at)},
                             {"table", load.table},
                             {"mode", load.mode.empty() ? Json() : Json(load.mode)},
                             {"rows", load.rows},
                             {"quarantined", load.quarantined < 0 ? Json() : Json(load.quarantined)},
                             {"pipeline", load.pipeline},
                             {"runId", load.run_id},
                             {"loadId", load.load_id}});
  }
  for (const Overview::Position& position : overview.positions) json["positions"].push_back(ToJson(position));
  for (const Overview::Quarantine& held : overview.quarantines) {
    json["quarantine"].push_back({{"table", held.table}, {"waiting", held.waiting}, {"superseded", held.superseded}});
  }
  for (const Overview::Pending& pending : overview.pending) {
    json["pending"].push_back(
        {{"pipeline", pending.pipeline}, {"table", pending.table}, {"changes", Split(pending.changes, '\n')}});
  }
  return json;
}

void PrintOverview(const Overview& overview) {
  TextTable loads({"loaded (UTC)", "table", "mode", ">rows", ">quarantined", "pipeline", "run"});
  for (const Overview::Receipt& load : overview.loads) {
    loads.Add({ToTheSecond(load.loaded_at), load.table, load.mode, Grouped(load.rows),
               load.quarantined < 0 ? "" : Grouped(load.quarantined), load.pipeline, load.run_id});
  }
  Print(overview.loads.empty() ? "Nothing has been loaded here.\n" : "Recent loads\n" + loads.Take("  "));

  TextTable positions({"pipeline", "table", "position", "saved (UTC)"});
  for (const Overview::Position& position : overview.positions) {
    positions.Add({position.pipeline, position.table, Described(position), ToTheSecond(position.updated_at)});
  }
  if (!overview.positions.empty()) Print("\nSaved positions\n" + positions.Take("  "));

  TextTable quarantines({"table", ">waiting", ">superseded"});
  for (const Overview::Quarantine& held : overview.quarantines)
    quarantines.Add({held.table, Grouped(held.waiting), Grouped(held.superseded)});
  if (!overview.quarantines.empty()) Print("\nQuarantine\n" + quarantines.Take("  "));

  TextTable changes({"pipeline", "table", "change"});
  for (const Overview::Pending& pending : overview.pending) {
    for (const std::string& change : Split(pending.changes, '\n'))
      changes.Add({pending.pipeline, pending.table, change});
  }
  if (!overview.pending.empty()) Print("\nWaiting for approval\n" + changes.Take("  "));
}

}  // namespace

int StatusCommand(const Arguments& arguments) {
  const size_t most_loads = arguments.limit.value_or(20);
  Overview overview;
  Json slot;
  if (arguments.operand.empty()) {
    const auto folder = FolderAt(arguments.target, config::Connections({}, arguments.environment));
    overview = folder ? folder->Read(most_loads) : ReadOverview(*Visit(arguments), most_loads);
  } else {
    const Pipeline pipeline = config::ReadPipeline(arguments.operand, arguments.environment);
    overview = OverviewOf(pipeline, arguments, most_loads);
    if (pipeline.source.kind == SourceKind::kCdc) slot = SlotOf(pipeline, arguments);
  }
  if (arguments.json) {
    Json json = ToJson(overview);
    if (!slot.is_null()) json["slot"] = slot;
    Print(Dump(json) + "\n");
    return 0;
  }
  PrintOverview(overview);
  if (slot.is_null()) return 0;
  Print(fmt::format("\nThe slot {} is {}{}\n", slot["name"].get<std::string>(), slot["state"].get<std::string>(),
                    slot.contains("lagBytes") ? ": " + LagIn(slot) : ""));
  return 0;
}

}  // namespace lade::cli

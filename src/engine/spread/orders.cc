#include "engine/spread/orders.h"

#include <filesystem>

#include "base/error.h"
#include "base/secrets.h"
#include "io/file_tree.h"
#include "io/packing.h"
#include "model/file_target.h"
#include "model/lake_target.h"
#include "model/landing.h"
#include "model/push_target.h"
#include "model/service_source.h"

namespace lade {
namespace {

void MakeAbsolute(ConnectionSpec& connection) {
  if (connection.kind == "local") connection.url = std::filesystem::current_path() / connection.url;
}

}  // namespace

std::string PackOrders(Orders orders) {
  MakeAbsolute(orders.staging.target.connection);
  if (orders.staging.relay) MakeAbsolute(orders.staging.relay->connection);
  if (orders.source.tree) {
    auto tree = std::make_shared<FileTreeSpec>(*orders.source.tree);
    for (auto& [written, path] : tree->stores) MakeAbsolute(path.connection);
    orders.source.tree = tree;
  }
  return Pack(std::string(LADE_VERSION), RegisteredSecrets(), orders);
}

Orders UnpackOrders(const std::string& packed) {
  packing::Unpacker unpacker(packed);
  if (const auto version = unpacker.Next<std::string>(); version != LADE_VERSION) {
    throw UsageError("an executor", "it has Lade " LADE_VERSION ", and the driver has " + version,
                     "install the same package on every machine");
  }
  for (const std::string& secret : unpacker.Next<std::vector<std::string>>()) RegisterSecret(secret);
  return unpacker.Next<Orders>();
}

std::string PackAnswer(const Answer& answer) { return Pack(answer); }

Answer UnpackAnswer(const std::string& packed) { return Unpack<Answer>(packed); }

Digest FitOf(const LoadPlan& plan) {
  packing::Packer packer;
  packer(Pack(plan.job.mode, plan.keys, plan.staged, plan.ignored, plan.vacant));
  for (const TablePlan& table : plan.tables) {
    packer(Pack(table.path, table.name));
    for (const ColumnPlan& planned : table.columns) {
      const Column& column = planned.column;
      packer(Pack(planned.role, planned.survey.path, planned.spelling, planned.subject, planned.null_is_misfit,
                  column.name, column.type, column.labels, column.item, column.range, column.limits));
    }
  }
  return HashOf(packer.Take());
}

Digest DigestOf(const Shaping& shaping) { return HashOf(Pack(shaping)); }

}  // namespace lade

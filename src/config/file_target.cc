#include "config/file_target.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/secrets.h"
#include "config/lake_target.h"
#include "config/settings.h"
#include "config/write_settings.h"
#include "io/store/stores.h"
#include "model/file_target.h"

namespace lade::config {
namespace {

using TargetForm = FileTargetSpec::Form;

Keys ParsePartitions(const Node& node) {
  constexpr size_t kMostLevels = 4;
  Keys names;
  for (const Node* item : node.Items()) {
    const std::string name = item->Name();
    if (std::ranges::count(names, FoldName(name), FoldName) > 0) node.Refuse(name + " is named twice", "name it once");
    names.push_back(name);
  }
  if (names.empty() || names.size() > kMostLevels) {
    node.Refuse(fmt::format("it takes 1 to {} columns, and this has {}", kMostLevels, names.size()));
  }
  return names;
}

void ParseFolderKeys(const Node& node, FileTargetSpec& spec) {
  for (const std::string_view key : {"partitionBy", "layout", "partSize"}) {
    const Node* given = node.Find(key);
    if (given == nullptr || spec.form == TargetForm::kFolder) continue;
    if (spec.writing.format == FileFormat::kXlsx) {
      given->Refuse("this is for a folder, and an xlsx workbook is one file", "leave it out, or write Parquet or CSV");
    }
    given->Refuse("this is for a folder, and the target is one file", "end the target's path with /");
  }
  if (const Node* columns = node.Find("partitionBy")) spec.partition_by = ParsePartitions(*columns);
  if (const Node* layout = node.Find("layout"))
    spec.folder_per_load = layout->Choose<bool>({{"flat", false}, {"loads", true}});
  if (const Node* size = node.Find("partSize")) spec.part_bytes = ParseSize(*size);
}

TargetSpec Locate(const Node& node, const Node& path, const Connections& connections, FileTargetSpec& spec) {
  const Node* id = node.Find("connection", "sourceId");
  const std::string text = id != nullptr ? path.Text() : path.Name();
  if (id != nullptr) {
    TargetSpec target = connections.Named(id->Where());
    if (!IsStoreKind(target.connection.kind)) {
      id->Refuse(fmt::format("it is a connection to {}, which holds no files", target.connection.kind),
                 "name a connection to a store, or load into the database with `kind: database`");
    }
    if (text == "-" || IsStoreUrl(text)) path.Refuse("it is no path within the connection", "leave the connection out");
    spec.key = text;
    target.address += "/" + spec.key;
    return target;
  }
  if (text == "-") return {LocalConnection({}), text};
  StorePath place = ParseStorePath(text, connections.folder(), path.place);
  spec.key = std::move(place.key);
  return {place.connection, IsStoreUrl(text) ? Redact(text) : (connections.folder() / spec.key).string()};
}

bool NamesFiles(const std::string& text, const Connections& connections, const std::string& place) {
  if (text.starts_with('@')) {
    return text.find('/') != std::string::npos || IsStoreKind(connections.Named({text, place}).connection.kind);
  }
  if (text.find("://") != std::string::npos) return IsStoreUrl(text) || text.starts_with("file://");
  return text == "-" || text.ends_with('/') || WriteSettingsByName(text);
}

void SettleFileTarget(TargetSpec& target, const std::vector<const TableRule*>& rules) {
  if (!IsPlainFiles(target)) return;
  target.settings.FillFrom({.lineage = false, .keep_nested = true});
  for (const TableRule* rule : rules) {
    const std::optional<Mode> mode = rule->settings.mode ? rule->settings.mode : target.settings.mode;
    if (mode == Mode::kMerge) {
      throw UsageError(target.place, "plain files cannot be merged into; that takes a database, Delta or Iceberg table",
                       "use the mode append or replace here");
    }
    if (mode == Mode::kAppend && target.files->form == TargetForm::kObject) {
      throw UsageError(target.place, "one file is written whole each time, and cannot be appended to",
                       "append to a folder, whose name ends in /, or leave the mode out");
    }
  }
}

}  // namespace

TargetSpec ParseFileTarget(const Node& node, const Connections& connections) {
  node.AllowOnly(Joined({{"kind", "connection", "sourceId", "path", "format", "compression", "header", "xlsx",
                          "catalog", "partitionBy", "layout", "partSize"},
                         SettingKeys()}));
  const Node& path = node.Require("path", "name a file, a folder that ends in /, or - for standard output");
  FileTargetSpec spec;
  TargetSpec target = Locate(node, path, connections, spec);
  spec.form = spec.key.empty() || spec.key.ends_with('/') ? TargetForm::kFolder : TargetForm::kObject;
  if (path.Text() == "-") spec.form = TargetForm::kStandardOutput;
  ParseLakeKeys(node, target, spec);
  spec.writing = ParseWriteSettings(node, path, spec.form);
  ParseFolderKeys(node, spec);
  target.files = std::make_shared<FileTargetSpec>(std::move(spec));
  return target;
}

TargetSpec ParseLoadTarget(const Located& address, Node flags, const Connections& connections) {
  const std::string& text = address.text;
  std::error_code ignored;
  if (!text.ends_with('/') && std::filesystem::is_directory(text, ignored)) {
    throw UsageError(address.place, "it is a folder, and a folder's name must end in /", "write " + text + "/");
  }
  const bool is_database = text.empty() || IsAddress(text);
  if (is_database && !NamesFiles(text, connections, address.place)) {
    TargetSpec database = ResolveLake(connections.AtAddress(address), address.place, connections, flags);
    if (flags.children.empty() || IsLake(database)) return database;
    flags.children[0].Refuse("this is for a target that is files, and the target is a database",
                             "give a file, a folder that ends in /, or - as the TARGET");
  }
  if (!is_database && flags.Find("format") == nullptr && !NamesFiles(text, connections, address.place)) {
    throw UsageError(address.place, "it names no database that Lade can reach, and no format of file",
                     "give a URL such as postgres://user@host/database, a file that ends in .duckdb, .parquet, .csv, "
                     ".json, .jsonl or .xlsx, a folder that ends in /, or @id");
  }
  const size_t path_start = text.starts_with('@') ? std::min(text.find('/'), text.size()) : 0;
  if (path_start > 0) flags.Add("connection", Node::Form::kScalar, address.place, text.substr(0, path_start));
  flags.Add("path", Node::Form::kScalar, address.place,
            path_start == 0 ? text : text.substr(std::min(path_start + 1, text.size())));
  TargetSpec target = ParseFileTarget(flags, connections);
  target.place = address.place;
  return target;
}

void SettleFileTargets(Pipeline& pipeline) {
  std::vector<const TableRule*> shared;
  for (TableRule& rule : pipeline.rules) {
    if (rule.target) {
      SettleFileTarget(*rule.target, {&rule});
    } else {
      shared.push_back(&rule);
    }
  }
  std::set<std::string> addresses;
  for (TargetSpec& target : pipeline.targets) {
    SettleFileTarget(target, shared);
    if (target.files && !addresses.insert(target.address).second) {
      throw UsageError(target.place, "an earlier target writes to " + target.address + " too",
                       "give each its own path");
    }
  }
}

}  // namespace lade::config

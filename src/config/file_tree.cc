#include "config/file_tree.h"

#include <fmt/format.h>

#include "io/file_tree.h"
#include "io/http/download.h"

namespace lade::config {
namespace {

ConnectionSpec StoreNamed(const Located& id, const Connections& connections) {
  ConnectionSpec connection = connections.Named(id).connection;
  if (IsStoreKind(connection.kind)) return connection;
  throw UsageError(id.place, fmt::format("it is a connection to {}, which holds no files", connection.kind),
                   "name a connection to a store, or read the database with `kind: database`");
}

std::optional<StorePath> StoreOfPath(const Located& path, const Node* id, const Connections& connections) {
  const std::string& text = path.text;
  const size_t scheme_end = text.find("://");
  if (id != nullptr) {
    if (text == "-" || scheme_end != std::string::npos) {
      throw UsageError(path.place, "it is no path within the connection", "give a path, or leave the connection out");
    }
    return StorePath{StoreNamed(id->Where(), connections), text};
  }
  if (IsStoreUrl(text)) return ParseStorePath(text, {}, path.place);
  if (std::error_code ignored;
      text.starts_with('@') && !std::filesystem::exists(connections.folder() / text, ignored)) {
    const size_t slash = std::min(text.find('/'), text.size());
    return StorePath{StoreNamed({text.substr(0, slash), path.place}, connections),
                     text.substr(std::min(slash + 1, text.size()))};
  }
  if (scheme_end == std::string::npos || http::IsWebUrl(text)) return std::nullopt;
  throw UsageError(path.place, fmt::format("Lade reads no files over {}", Excerpt(text.substr(0, scheme_end))),
                   "give a path, or a URL that starts with s3://, az://, gs://, sftp:// or https://");
}

}  // namespace

const Keys& FileTreeKeys() {
  static const Keys keys = {"connection", "sourceId", "hive", "hiveTypes"};
  return keys;
}

std::shared_ptr<const FileTreeSpec> ParseFileTree(const Node& source, const std::vector<NamedPath>& paths,
                                                  const Connections& connections) {
  FileTreeSpec tree;
  const std::string& place = source.Find("path", "paths")->place;
  for (const NamedPath& path : paths) {
    const std::optional<StorePath> store =
        StoreOfPath({path.path, place}, source.Find("connection", "sourceId"), connections);
    if (store) tree.stores[path.path] = *store;
  }
  if (const Node* hive = source.Find("hive")) tree.hive = hive->Truth();
  if (const Node* types = source.Find("hiveTypes")) {
    if (tree.hive == false) types->Refuse("with `hive: false` folders give no columns", "leave one of the two out");
    for (const Node& entry : types->Entries()) {
      tree.hive_types.push_back({{entry.key, entry.place}, ParseType(entry.Name(), entry.place)});
    }
  }
  return std::make_shared<const FileTreeSpec>(std::move(tree));
}

StorePath ParseFolder(const Located& path, const Connections& connections) {
  if (path.text.find("://") != std::string::npos && !IsStoreUrl(path.text) && !path.text.starts_with("file://")) {
    throw UsageError(path.place, "it is no folder", "give a path, or a store's URL");
  }
  const std::optional<StorePath> named =
      path.text.starts_with('@') ? StoreOfPath(path, nullptr, connections) : std::nullopt;
  StorePath folder = named ? *named : ParseStorePath(path.text, connections.folder(), path.place);
  if (!folder.key.empty() && !folder.key.ends_with('/')) folder.key += '/';
  return folder;
}

}  // namespace lade::config

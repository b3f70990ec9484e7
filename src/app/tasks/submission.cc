#include "app/tasks/submission.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/secrets.h"
#include "config/connection_store.h"
#include "config/connections.h"
#include "config/document.h"
#include "config/lake_target.h"
#include "io/http/download.h"
#include "io/store/stores.h"
#include "sources/file_listing.h"

namespace lade::tasks {
namespace {

namespace fs = std::filesystem;
using config::Node;
using Form = Node::Form;

constexpr const char* kByHand = "write it into the file on the server instead";

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

bool IsConnectionsFile(const std::string& name) { return name.starts_with("connections.") && name.ends_with(".yaml"); }

// A glob can match the connections file only where it starts in that file's folder, or above it.
bool MayMatchConnections(const fs::path& fixed, const std::string& last, const Bounds& bounds) {
  if (!IsWithin(bounds.pipelines, fixed)) return false;
  // By the ending, since the file for another --env may come later.
  return last.find_first_of("*?]", last.rfind('.') + 1) != std::string::npos || last.ends_with(".yaml") ||
         last.find('.') == std::string::npos;
}

enum class Use : std::uint8_t { kRead, kWrite, kDatabase };

void CheckPath(const Node& node, std::string text, Use use, const Bounds& bounds) {
  if (text.starts_with("file://")) text.erase(0, std::string_view("file://").size());
  if (text == "-") node.Refuse("the server has no standard input or output", "name a file");
  const fs::path written(text);
  const auto glob = std::ranges::find_if(written, [](const fs::path& part) { return IsGlob(part.string()); });
  fs::path fixed = bounds.pipelines;
  for (auto part = written.begin(); part != glob; ++part) fixed /= *part;
  // Hidden files hold the state, keys and git's hooks. After a wildcard, `..` could lead anywhere.
  const auto is_hidden = [](const fs::path& part) { return part.string().starts_with('.') && part != "."; };
  bool is_out =
      text.starts_with('~') || text.find('\0') != std::string::npos || std::any_of(glob, written.end(), is_hidden);
  // Some paths are tidied before they are opened and some are not, and `link/..` differs between the two.
  for (const fs::path& spelling : {fixed, fixed.lexically_normal()}) {
    std::error_code problem;
    const fs::path real = (fs::weakly_canonical(spelling, problem) / "").parent_path();
    const auto holds_it = [&](const fs::path& folder) {
      return IsWithin(real, folder) && std::ranges::none_of(real.lexically_relative(folder), is_hidden);
    };
    const auto is_reached = [&](const fs::path& kept) {
      const bool is_below = IsWithin(kept, real) && std::ranges::none_of(kept.lexically_relative(real), is_hidden);
      return IsWithin(real, kept) || is_below;
    };
    is_out = is_out || problem || std::ranges::none_of(bounds.allowed, holds_it) || is_reached(bounds.state) ||
             is_reached(fs::weakly_canonical(config::ConnectionStore().folder(), problem));
    if (is_out) {
      node.Refuse(Excerpt(text) + " is hidden, or outside the folders that the API may name",
                  fmt::format("keep to {}, or start the server with --allow FOLDER",
                              fmt::join(std::vector<std::string>(bounds.allowed.begin(), bounds.allowed.end()), ", ")));
    }
    const std::string name = real.filename();
    if (IsConnectionsFile(name) || (glob != written.end() && MayMatchConnections(real, written.filename(), bounds))) {
      node.Refuse("this could be the connections file, which holds secrets", "give the files' ending, as in *.csv");
    }
    if (use != Use::kRead &&
        (IsWithin(bounds.pipelines, real) || (real.parent_path() == bounds.pipelines && IsPipelineFileName(name)))) {
      node.Refuse("what is written there would be taken for a pipeline", "write into a folder below, such as exports/");
    }
  }
  const std::string ending = AsciiLower(written.extension().string());
  if (use == Use::kDatabase && !IsOneOf(ending, {".duckdb", ".ddb"}))
    node.Refuse("it is not named like a DuckDB file", "end it in .duckdb");
}

// Clients take file names, and even libraries to load, as a URL's parameters.
void CheckAddress(const Node& node, const Bounds& bounds) {
  const std::string text = node.Text();
  const size_t scheme_end = text.find("://");
  const std::string lower = AsciiLower(text);
  if (scheme_end == std::string::npos) {
    if (lower.ends_with(".duckdb") || lower.ends_with(".ddb")) CheckPath(node, text, Use::kDatabase, bounds);
    return;
  }
  if (lower.starts_with("duckdb://")) return CheckPath(node, text.substr(scheme_end + 3), Use::kDatabase, bounds);
  const size_t query = text.find('?');
  if (config::IsLakeAddress(text)) {
    const size_t format_end = text.find_first_of("+:");
    const std::string path = text.substr(0, query).substr(format_end + (text[format_end] == '+' ? 1 : 3));
    if (!path.starts_with('@') && !IsStoreUrl(path)) CheckPath(node, path, Use::kWrite, bounds);
    return;
  }
  if (query == std::string::npos || http::IsWebUrl(text) || IsStoreUrl(text)) return;
  for (const std::string& parameter : Split(text.substr(query + 1), '&')) {
    if (!IsOneOf(
            parameter.substr(0, parameter.find('=')),
            {"sslmode", "secure", "user", "password", "options", "application_name", "connect_timeout",
             "channel_binding", "target_session_attrs", "instance", "authentication", "schema", "warehouse", "role"}) ||
        parameter.find('?') != std::string::npos) {
      node.Refuse("the API does not take one of this URL's parameters",
                  "give the settings as fields, or use `lade connection add`");
    }
  }
}

void CheckSettings(const Node& node, const Bounds& bounds) {
  for (const Node& setting : node.children) {
    const std::string& key = setting.key;
    if (key == "headers") continue;
    CheckSettings(setting, bounds);
    if (setting.form != Form::kScalar) continue;
    const bool is_sqlserver_default = key == "driver" && setting.Text() == "freetds";
    if (IsOneOf(key, {"driver", "command"}) && !is_sqlserver_default)
      setting.Refuse("the API names no program or library", "use a dsn, or `lade connection add`");
    if (key.ends_with("File") || IsOneOf(key, {"sslcert", "sslkey", "sslrootcert", "knownHosts", "socket"})) {
      if (setting.Text() == "system" && key == "sslrootcert") continue;
      // Those that go straight to a client would start from the server's current folder.
      if (!key.ends_with("File") && key != "knownHosts" && !setting.Text().starts_with('/'))
        setting.Refuse("it is relative", "give the whole path");
      CheckPath(setting, setting.Text(), Use::kRead, bounds);
    }
    if (key == "url") CheckAddress(setting, bounds);
  }
}

bool IsSame(const Node& a, const Node& b) {
  return a.form == b.form && a.key == b.key && a.written == b.written &&
         std::ranges::equal(a.children, b.children, IsSame);
}

// Its top-level entries, and the items of its lists of targets and rules, that the saved file does not have.
std::vector<const Node*> NewParts(const Node& root, const Node& saved) {
  std::vector<const Node*> parts;
  for (const Node& entry : root.children) {
    const auto before = std::ranges::find(saved.children, entry.key, &Node::key);
    for (const Node* part : entry.Items()) {
      const auto is_it = [&](const Node* earlier) { return IsSame(*part, *earlier); };
      if (before == saved.children.end() || std::ranges::none_of(before->Items(), is_it)) parts.push_back(part);
    }
  }
  return parts;
}

bool HasVariable(const std::string& text) {
  return text.find("${") != std::string::npos && config::WithoutVariables(text) != ReplaceAll(text, "$${", "${");
}

bool Holds(const Node& tree, const Node& value) {
  return IsSame(tree, value) ||
         std::ranges::any_of(tree.children, [&](const Node& child) { return Holds(child, value); });
}

// The server's environment holds secrets. A value that the saved file has may stay, if it goes to no new address.
void CheckVariables(const Node& node, const Node& saved) {
  if (HasVariable(node.key) || (HasVariable(node.written) && (IsSecretName(node.key) || !Holds(saved, node)))) {
    node.Refuse("what the API submits cannot read the server's variables", kByHand);
  }
  for (const Node& child : node.children) CheckVariables(child, saved);
}

std::string KindOf(const Node& block) {
  const Node* kind = block.form == Form::kMap ? block.Find("kind") : nullptr;
  return kind == nullptr ? "" : AsciiLower(kind->Text());
}

bool IsService(const Node& source) { return !IsOneOf(KindOf(source), {"", "file", "files", "database", "cdc"}); }

// A wildcard or a folder can take in a link that leads out.
void CheckLinks(const Node& node, const std::string& pattern, const Bounds& bounds) {
  Listing files;
  try {
    Warnings unreported;
    files = ListFiles(bounds.pipelines, pattern.substr(pattern.starts_with("file://") ? 7 : 0), unreported);
  } catch (const Error&) {
    return;  // They may be there by the first run.
  }
  for (const ListedFile& file : files.Each()) {
    std::error_code ignored;
    const fs::path real = fs::weakly_canonical(bounds.pipelines / file.name, ignored);
    if (std::ranges::none_of(bounds.allowed, [&](const fs::path& folder) { return IsWithin(real, folder); })) {
      node.Refuse("it takes in a link to a file outside the folders that the API may name",
                  "narrow it, or start the server with --allow FOLDER");
    }
  }
}

void CheckPaths(const Node& node, Use use, const Bounds& bounds) {
  for (const Node& child : node.children) {
    if (child.key != "name" || node.Find("path") == nullptr || !node.key.empty()) CheckPaths(child, use, bounds);
  }
  if (node.form != Form::kScalar) return;
  const std::string text = node.Text();
  const bool is_remote = use != Use::kDatabase && (IsStoreUrl(text) || (use == Use::kRead && http::IsWebUrl(text)));
  if (is_remote) return;
  CheckPath(node, text, use, bounds);
  if (use == Use::kRead) CheckLinks(node, text, bounds);
}

// A source or a target.
void CheckEnd(const Node& block, bool is_source, const Bounds& bounds) {
  if (block.form == Form::kScalar) CheckAddress(block, bounds);
  if (block.form != Form::kMap) return;
  const std::string kind = KindOf(block);
  if (kind == "singer" || block.Find("command") != nullptr)
    block.Refuse("what the API submits cannot run a command", kByHand);
  const Node* connection = block.Find("connection", "sourceId");
  if (connection != nullptr) CheckSubmittedConnection(*connection, bounds);
  if (kind == "rest" && connection != nullptr &&
      config::Connections(bounds.pipelines, bounds.environment).Named(connection->Where()).connection.url.empty()) {
    connection->Refuse("it has no baseUrl, so this pipeline would choose where its secrets go",
                       "give the connection a baseUrl");
  }
  const bool is_files = IsOneOf(kind, {"file", "files"}) || (is_source && kind.empty());
  const Use files = is_source ? Use::kRead : Use::kWrite;
  for (const Node& entry : block.children) {
    if (entry.key == "deadletter") CheckEnd(entry, false, bounds);
    if (entry.key.ends_with("File")) CheckPaths(entry, Use::kWrite, bounds);
    if (IsOneOf(entry.key, {"path", "paths"}) && connection == nullptr && !(is_source && IsService(block))) {
      CheckPaths(entry, is_files ? files : Use::kDatabase, bounds);
    }
  }
}

Node ParseSaved(const std::string& text, Node (*parse)(const std::string&, const std::string&)) try {
  return parse(text, {});
} catch (const Error&) {
  return {};
}

}  // namespace

bool IsPipelineFileName(const std::string& name) {
  return !name.starts_with('.') && !name.starts_with("connections.") &&
         IsOneOf(fs::path(name).extension().string(), {".yaml", ".yml", ".json"});
}

Node ParseSubmitted(const std::string& text, const std::string& name, const std::string& saved, const Bounds& bounds) {
  // Files are transcoded as they are read, and what is checked here must be what is read later.
  if (!IsUtf8(text) || text.find('\0') != std::string::npos) throw UsageError(name, "it is not UTF-8 text");
  const Node unfilled = config::ParseUnfilledDocument(text, name);
  if (unfilled.form != Form::kMap)
    unfilled.Refuse("it holds no pipeline", "start with the keys name, source and target");
  const Node saved_unfilled = ParseSaved(saved, config::ParseUnfilledDocument);
  for (const Node& entry : unfilled.children) CheckVariables({.place = entry.place, .key = entry.key}, {});
  for (const Node* part : NewParts(unfilled, saved_unfilled)) {
    CheckVariables(*part, part->key == "source" && IsService(*part) ? Node() : saved_unfilled);
  }
  Node root = config::ParseDocument(text, name);
  const Node* source = root.Find("source");
  const Node* rules = root.Find("tables");
  const Node* targets = root.Find("target", "targets");
  const auto is_in = [](const Node* list, const Node* part) {
    return list != nullptr && std::ranges::count(list->Items(), part) > 0;
  };
  for (const Node* part : NewParts(root, ParseSaved(saved, config::ParseDocument))) {
    if (part == source || is_in(targets, part)) CheckEnd(*part, part == source, bounds);
    if (is_in(rules, part) && part->Find("target") != nullptr) CheckEnd(*part->Find("target"), false, bounds);
  }
  return root;
}

void CheckSubmittedConnection(const Node& connection, const Bounds& bounds) {
  if (connection.form != Form::kMap) return CheckAddress(connection, bounds);
  const std::string kind = KindOf(connection);
  const Node* url = connection.Find("url");
  // Azure's holds only an account and its key.
  if (const Node* raw = connection.Find("connectionString"); raw != nullptr && StoreKindNamed(kind) != "azure") {
    raw->Refuse("it could name a library to load, so the API does not take it", "use a dsn, or `lade connection add`");
  }
  if (kind == "duckdb" && connection.Find("path") != nullptr)
    CheckPaths(*connection.Find("path"), Use::kDatabase, bounds);
  if (url != nullptr && url->Text().find("://") == std::string::npos && connection.children.size() > 1)
    url->Refuse("it is no URL");
  CheckSettings(connection, bounds);
}

}  // namespace lade::tasks

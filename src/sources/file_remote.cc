#include "sources/file_remote.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "io/file_tree.h"
#include "io/http/download.h"
#include "io/store/remote.h"

namespace lade {
namespace {

using Steps = std::span<const std::string>;

// `**` stands for any number of folders.
bool MatchesSteps(Steps pattern, Steps path) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  const bool is_visible = !IsJunk(path[0]) || pattern[0][0] == path[0][0];
  if (pattern[0] != "**") {
    return is_visible && GlobMatches(pattern[0], path[0]) && MatchesSteps(pattern.subspan(1), path.subspan(1));
  }
  if (MatchesSteps(pattern.subspan(1), path)) return true;
  return is_visible && ((pattern.size() == 1 && path.size() == 1) || MatchesSteps(pattern, path.subspan(1)));
}

ListedFile AsListed(ObjectStore& store, const ObjectInfo& object, const std::string& key) {
  return {.open = [&store, object] { return store.Open(object); },
          .name = NameAsText(store.Address(object.key)),
          .key = NameAsText(key),
          .size = object.size,
          .modified_nanos = object.modified_nanos,
          .stamp = object.version,
          .is_remote = true,
          .place = object.key};
}

}  // namespace

std::unique_ptr<RemoteFiles> RemoteFiles::At(const SourceSpec& spec, const std::string& path) {
  auto files = std::make_unique<RemoteFiles>();
  if (spec.tree && spec.tree->stores.contains(path)) {
    const StorePath& place = spec.tree->stores.at(path);
    files->store_ = OpenStore(place.connection);
    files->path_ = place.key;
    files->shown_ = files->store_->Address(place.key);
    return files;
  }
  if (!http::IsWebUrl(path)) return nullptr;
  files->path_ = path;
  files->shown_ = http::ShownUrl(path);
  return files;
}

void RemoteFiles::Relist(ListedFile& file) const {
  file.open = AsListed(*store_, {file.place, file.size, file.modified_nanos, file.stamp}, file.key).open;
}

void RemoteFiles::Check() {
  Find();
  is_checked_ = true;
  if (failure_ && failure_->kind() == ErrorKind::kUsage)
    throw Error(failure_->place(), failure_->cause(), failure_->fix());
}

void RemoteFiles::Prepare() {
  if (!std::exchange(is_checked_, false)) return Find();
  if (failure_) throw Error(*failure_);
}

Listing RemoteFiles::Files(Warnings& warnings) {
  if (!is_found_) Find();
  if (failure_) throw Error(*failure_);
  for (const std::string& name : passed_over_) IsDataFile(name, warnings);
  return files_;
}

void RemoteFiles::Find() try {
  is_found_ = true;
  passed_over_.clear();
  failure_.reset();
  files_ = store_ ? ListStore() : Download();
} catch (const Error& error) {
  if (error.kind() == ErrorKind::kInterrupted) throw;
  failure_ = error;
}

Listing RemoteFiles::ListStore() {
  // A name that only looks like a glob wins, as it does on disk; but asking for a glob by name may be refused.
  const size_t wildcard = IsGlob(path_) ? path_.find_first_of("*?[") : std::string::npos;
  if (const auto object = path_.find('*') == std::string::npos ? store_->Stat(path_) : std::nullopt) {
    return Listing(AsListed(*store_, *object, path_.substr(path_.rfind('/') + 1)));
  }
  const bool is_glob = wildcard != std::string::npos;
  const bool is_closed = path_.empty() || path_.ends_with('/');
  const std::string folder = is_glob ? path_.substr(0, path_.rfind('/', wildcard) + 1) : path_ + (is_closed ? "" : "/");
  std::vector<std::string> pattern = Split(is_glob ? path_.substr(folder.size()) : "**", '/');
  std::erase(pattern, "");

  bool is_there = false;
  const auto objects = std::make_shared<std::vector<ObjectInfo>>();
  Warnings unreported;
  const Depth depth = pattern.size() == 1 && pattern[0] != "**" ? Depth::kOneLevel : Depth::kAllLevels;
  store_->Visit(folder, depth, [&](const ObjectInfo& object) {
    is_there = true;
    const std::string key = object.key.substr(folder.size());
    if (object.is_folder || !MatchesSteps(pattern, Split(key, '/'))) return;
    if (is_glob || IsDataFile(key, unreported)) return objects->push_back(object);
    passed_over_.push_back(NameAsText(store_->Address(object.key)));
  });
  // A bucket has no empty folders, so only a closing slash says that one may be waiting for its first file.
  if (!is_there && !is_glob && !is_closed)
    throw UsageError(shown_, "there is no such file or folder", "check the path");
  std::ranges::sort(*objects, {}, [](const ObjectInfo& object) { return NameAsText(object.key); });
  return {objects->size(), [objects, store = store_, below = folder.size()](size_t index) {
            const ObjectInfo& object = (*objects)[index];
            return AsListed(*store, object, object.key.substr(below));
          }};
}

Listing RemoteFiles::Download() const {
  http::Download download = http::DownloadWhole(path_, std::min(store::RetriesOf({}), 5));
  const std::shared_ptr<const Spool> spool = std::move(download.spool);
  return Listing({.open = [spool] { return spool->Open({}).data; },
                  .name = NameAsText(shown_),
                  .key = NameAsText(shown_.substr(shown_.rfind('/') + 1)),
                  .size = spool->Open({}).size,
                  .modified_nanos = download.modified_nanos});
}

}  // namespace lade

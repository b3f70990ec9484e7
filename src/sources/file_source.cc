#include "sources/file_source.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "sources/file_extract.h"
#include "sources/file_remote.h"

namespace lade {
namespace {

namespace fs = std::filesystem;

class FileSource : public Source {
 public:
  explicit FileSource(SourceSpec spec) : spec_(std::move(spec)) {
    for (NamedPath& path : spec_.paths) {
      std::unique_ptr<RemoteFiles> remote = RemoteFiles::At(spec_, path.path);
      // A path within a connection has nothing to do with the folders here.
      const bool is_within = remote && !path.path.starts_with('@');
      if (path.table.empty()) path.table = DefaultTableName(spec_.base, is_within ? remote->shown() : path.path);
      if (remote) remotes_[path.path] = std::move(remote);
    }
  }

  std::vector<std::string> Tables() const override {
    std::vector<std::string> tables;
    for (const NamedPath& path : spec_.paths) {
      if (std::ranges::count(tables, path.table) == 0) tables.push_back(path.table);
    }
    return tables;
  }

  void Check(const std::vector<std::string>& tables) const override {
    for (const NamedPath& path : spec_.paths) {
      if (std::ranges::count(tables, path.table) == 0 || path.path == "-") continue;
      if (const auto remote = remotes_.find(path.path); remote != remotes_.end()) {
        remote->second->Check();
      } else if (!IsGlob(path.path) && access((spec_.base / path.path).c_str(), R_OK) != 0) {
        throw SystemError(path.path, "cannot read it");
      }
    }
  }

  void Prepare(const std::vector<std::string>& tables) override {
    takers_ = tables;
    listings_.clear();
    for (const NamedPath& path : spec_.paths) {
      if (std::ranges::count(tables, path.table) == 0 || spools_.contains(path.path)) continue;
      std::error_code ignored;
      if (const auto remote = remotes_.find(path.path); remote != remotes_.end()) {
        remote->second->Prepare();
      } else if (path.path == "-") {
        spools_[path.path].Drain(STDIN_FILENO, "standard input");
      } else if (fs::is_other(spec_.base / path.path, ignored)) {
        DrainPipe(path.path);
      }
    }
  }

  std::unique_ptr<Extract> Open(const ExtractRequest& request, Warnings& warnings) override {
    auto extract = std::make_unique<FileExtract>(spec_, request, warnings);
    for (const NamedPath& path : spec_.paths) {
      if (std::ranges::count(request.tables, path.table) == 0) continue;
      if (const auto spool = spools_.find(path.path); spool != spools_.end()) {
        extract->AddStream(path, spool->second);
      } else if (const auto remote = remotes_.find(path.path); remote != remotes_.end()) {
        extract->AddFiles(request, path, remote->second->shown(), remote->second->Files(warnings));
      } else {
        extract->AddFiles(request, path, path.path, LocalFiles(path, warnings));
      }
    }
    return extract;
  }

 private:
  // Every target gets the files as the first one found them.
  const Listing& LocalFiles(const NamedPath& path, Warnings& warnings) {
    const auto listed = listings_.find(path.path);
    if (listed != listings_.end() && std::ranges::count(takers_, path.table) > 1) return listed->second;
    return listings_[path.path] = ListFiles(spec_.base, path.path, warnings);
  }

  void DrainPipe(const std::string& path) {
    // Without O_NONBLOCK, waiting for the pipe's writer could not be interrupted.
    int descriptor = open((spec_.base / path).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) throw SystemError(path, "cannot open it");
    const std::unique_ptr<int, void (*)(const int*)> owner(&descriptor, [](const int* open) { close(*open); });
    spools_[path].Drain(descriptor, path);
  }

  SourceSpec spec_;
  std::vector<std::string> takers_;
  std::map<std::string, Listing> listings_;
  std::map<std::string, Spool> spools_;
  std::map<std::string, std::unique_ptr<RemoteFiles>> remotes_;
};

}  // namespace

std::unique_ptr<Source> MakeFileSource(SourceSpec spec) { return std::make_unique<FileSource>(std::move(spec)); }

}  // namespace lade

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "io/store/object_store.h"
#include "model/pipeline.h"
#include "sources/file_listing.h"

namespace lade {

// The files that a path in a store, or a web address, stands for. They are found once, before any lock is taken, so
// that every target of a run gets the same ones.
class RemoteFiles {
 public:
  // Null for a local path.
  static std::unique_ptr<RemoteFiles> At(const SourceSpec& spec, const std::string& path);

  // As in Source. Unless Check came first, a failure waits for Files: a finished run that is repeated needs none.
  void Check();
  void Prepare();
  Listing Files(Warnings& warnings);
  // Gives a file that another process has found here its `open`.
  void Relist(ListedFile& file) const;
  // The path without secrets.
  const std::string& shown() const { return shown_; }

 private:
  void Find();
  Listing ListStore();
  Listing Download() const;

  std::shared_ptr<ObjectStore> store_;  // Null for a web address.
  std::string path_;
  std::string shown_;
  bool is_checked_ = false;
  bool is_found_ = false;
  Listing files_;
  std::vector<std::string> passed_over_;
  std::optional<Error> failure_;
};

}  // namespace lade

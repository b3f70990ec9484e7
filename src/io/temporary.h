#pragma once

#include <filesystem>
#include <string_view>

namespace lade {

// Where temporary files go. Throws if there is no such folder.
std::filesystem::path TemporaryFolder();

// A descriptor of a new file there, which is gone once it is closed.
int CreateUnnamedFile();

// A new folder that only this user can enter, gone when its owner is.
class PrivateFolder {
 public:
  PrivateFolder(const std::filesystem::path& parent, std::string_view purpose);
  ~PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace lade

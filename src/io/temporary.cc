#include "io/temporary.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "base/environment.h"
#include "base/error.h"

namespace lade {

namespace fs = std::filesystem;

fs::path TemporaryFolder() {
  std::error_code problem;
  fs::path folder = fs::temp_directory_path(problem);
  if (!problem) return folder;
  throw Error(Environment("TMPDIR").value_or(""), "cannot keep temporary files: " + problem.message(),
              "set TMPDIR to a folder that exists");
}

int CreateUnnamedFile() {
  const fs::path folder = TemporaryFolder();
  std::string path = folder / "lade-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) throw SystemError(folder, "cannot create a temporary file");
  unlink(path.c_str());
  return descriptor;
}

PrivateFolder::PrivateFolder(const fs::path& parent, std::string_view purpose) {
  std::string path = fs::absolute(parent / fmt::format("lade-{}-XXXXXX", purpose));
  if (mkdtemp(path.data()) == nullptr) throw SystemError(path, "cannot create a temporary folder");
  path_ = path;
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace lade

#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "base/series.h"
#include "base/warnings.h"

namespace lade {

struct ListedFile {
  std::function<std::shared_ptr<arrow::io::RandomAccessFile>()> open;
  std::string name;  // As the user wrote it, with any wildcards filled in.
  std::string key;   // Relative to the folder or glob, so that it survives a move of the whole.
  int64_t size = 0;
  int64_t modified_nanos = 0;
  // Changes whenever the content may have; empty if the file is too fresh for its times to be trusted.
  std::string stamp;
  bool is_remote = false;
  std::string place;  // An absolute path, or a key in its store. Empty if only this process has the file.
};

// A folder may have millions.
using Listing = Series<ListedFile>;

// Whether a folder or glob passes over a file or folder of this name without a word.
bool IsJunk(const std::string& name);
// Whether a file that is found in a folder is loaded. If it is not, a warning says so.
bool IsDataFile(const std::string& name, Warnings& warnings);
// A file's name, fit for a text column.
std::string NameAsText(const std::string& name);

// The files that a file name, folder or glob stands for, in name order. Throws for a missing file or folder.
Listing ListFiles(const std::filesystem::path& base, const std::string& pattern, Warnings& warnings);

// Gives a local file that another process has listed its `open`.
void Relist(ListedFile& file);

// The table that such a source fills by default.
std::string DefaultTableName(const std::filesystem::path& base, const std::string& pattern);

}  // namespace lade

#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lade {

// A place between two records of a file, from which it can be read.
struct FileCut {
  int64_t position = 0;  // A byte of the stored file; in Parquet, a row group.
  int64_t line = 1;      // In Parquet, the record's number.
};

struct FileRange {
  FileCut from;
  int64_t until = INT64_MAX;  // A later cut's position.
};

// An open file, read only up to the size that it had when it was listed.
struct InputFile {
  std::string name;  // For messages and lineage.
  std::shared_ptr<arrow::io::RandomAccessFile> data;
  int64_t size = 0;
  // So many bytes of its decoded text were loaded by an earlier run.
  int64_t text_already_loaded = 0;
  std::optional<FileRange> range;  // Of the records to read. A header is read all the same.

  // Up to `bytes` from the start.
  std::string Head(int64_t bytes) const;
};

std::shared_ptr<arrow::io::RandomAccessFile> OpenLocalFile(const std::filesystem::path& path, const std::string& name);

// A file without a name in the temporary folder, which goes when the process does. It holds input that can be read
// only once, since a load may have to read its input twice.
class Spool {
 public:
  Spool();
  ~Spool();
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  void Append(std::string_view bytes);
  // Appends all that the descriptor gives until its end.
  void Drain(int descriptor, const std::string& name);
  InputFile Open(std::string name) const;

  // For use as scratch space instead, from any thread.
  void WriteAt(int64_t place, std::string_view bytes) const;
  void ReadAt(int64_t place, std::span<char> out) const;
  // Gives the range's space back to the file system.
  void Release(int64_t place, int64_t size) const;

 private:
  int descriptor_;
  int64_t size_ = 0;
};

}  // namespace lade

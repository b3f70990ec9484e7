#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/warnings.h"
#include "io/input_file.h"

namespace lade {

class Transcoder;

// A file's text as UTF-8 without a byte-order mark, whatever its compression and encoding.
// Text taken for UTF-8 is passed on unchecked, so that a reader can set aside just the records that are not.
class TextStream {
 public:
  // An empty `encoding` is found from the content, and reported if it is not UTF-8.
  TextStream(InputFile file, std::string encoding, Warnings& warnings);
  ~TextStream();
  TextStream(const TextStream&) = delete;
  TextStream& operator=(const TextStream&) = delete;

  // Appends about `bytes` more; false once there is no more.
  bool AppendTo(std::string& out, size_t bytes);
  // How far into the stored file reading has come.
  int64_t position() const;

  // Where the text's byte `offset` is in the stored file, if the text so far is stored as it is.
  std::optional<FileCut> CutAt(int64_t offset, int64_t line) const;
  // The rest of the text is that of the range.
  void Seek(const FileRange& range);

 private:
  size_t ReadRaw(std::string& out, size_t bytes);
  void ChooseByHead(std::string_view head);
  void ChooseByContent(std::string& out, size_t start);
  void Guess(const std::string& encoding);
  void Transcode(std::string& out, size_t start);

  InputFile file_;
  std::string encoding_;
  Warnings& warnings_;
  std::shared_ptr<arrow::io::InputStream> stored_;
  std::shared_ptr<arrow::io::InputStream> bytes_;
  std::unique_ptr<Transcoder> transcoder_;
  int64_t start_ = 0;  // Of `stored_` in the file.
  int64_t end_;
  int64_t mark_bytes_ = 0;
  bool started_ = false;
  bool undecided_ = false;  // Only ASCII so far.
  bool guessed_windows_ = false;
};

}  // namespace lade

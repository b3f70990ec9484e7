#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "formats/read_context.h"
#include "io/text_stream.h"

namespace lade {

// Text cut from a file. Readable padding follows it, for parsers that load many bytes at a time.
struct TextChunk {
  static constexpr size_t kPadding = 64;

  std::shared_ptr<const std::string> storage;
  std::string_view text;
  int64_t first_line = 1;
  int64_t line_breaks = 0;
  int64_t source_bytes = 0;
};

// The part of a file's text that is read but not yet handed on.
class TextWindow {
 public:
  // How much text makes a block: enough to spread the cost of a block, little enough to stay in the cache.
  static constexpr size_t kChunkBytes = size_t{512} << 10U;

  TextWindow(const InputFile& file, ReadContext& context);

  const std::string& name() const { return name_; }
  std::string_view text() const { return std::string_view(buffer_).substr(start_); }
  int64_t line() const { return line_; }
  bool at_end() const { return at_end_; }
  // '\n', or '\r' in a file that has nothing else.
  char line_break() const { return line_break_; }

  // Reads until text() has this many bytes or the file ends.
  void FillTo(size_t bytes);
  // Reads more because no record ends in text(); false at the end of the file. Throws past the limit on a record.
  bool Grow(size_t record_start = 0);

  TextChunk Take(size_t bytes);
  void Skip(size_t bytes);
  // Skips what an earlier run loaded, if that reaches past here; or all but the file's range.
  void SkipLoaded();
  std::optional<FileCut> CutHere() const { return stream_.CutAt(offset_, line_); }

 private:
  std::string name_;
  int64_t already_loaded_;
  std::optional<FileRange> range_;
  int64_t stored_size_;
  TextStream stream_;
  std::string buffer_;
  size_t start_ = 0;
  int64_t offset_ = 0;
  int64_t line_ = 1;
  int64_t reported_position_ = 0;
  char line_break_ = '\n';
  bool at_end_ = false;
};

}  // namespace lade

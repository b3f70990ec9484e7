#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/arena.h"
#include "formats/byte_scan.h"

namespace lade {

struct CsvDialect {
  char delimiter = ',';
  char line_break = '\n';
  bool space_after_delimiter = false;
};

struct CsvField {
  std::string_view text;
  bool quoted = false;
  bool ends_record = false;
};

// Splits CSV text into fields. A quote opens a quoted field only at a field's start; anywhere else it is text.
// The text must be followed by TextChunk::kPadding line breaks.
class CsvTokenizer {
 public:
  CsvTokenizer(std::string_view text, const CsvDialect& dialect, Arena& arena)
      : dialect_(dialect),
        arena_(arena),
        start_(text.data()),
        end_(start_ + text.size()),
        separators_(MarkBytes(text, dialect.delimiter, dialect.line_break)) {
    Seek(start_);
  }

  bool AtEnd() const { return position_ >= end_; }
  const char* position() const { return position_; }

  [[gnu::always_inline]] CsvField Next() {
    if (*position_ == '"' || (*position_ == ' ' && dialect_.space_after_delimiter)) [[unlikely]] {
      return NextUnusual();
    }
    return NextPlain();
  }

  // What the fields since the last call had in them.
  struct Notes {
    int64_t line_breaks = 0;  // Inside quotes.
    bool stray_quote = false;
    bool unclosed_quote = false;
  };
  Notes TakeNotes() { return std::exchange(notes_, {}); }

 private:
  void Seek(const char* position) {
    const auto offset = static_cast<size_t>(position - start_);
    position_ = position;
    base_ = position - (offset % kScanStride);
    word_ = &separators_[offset / kScanStride];
    pending_ = *word_ & (~uint64_t{0} << (offset % kScanStride));
  }

  [[gnu::always_inline]] CsvField NextPlain() {
    while (pending_ == 0) {
      base_ += kScanStride;
      pending_ = *++word_;
    }
    const char* stop = base_ + std::countr_zero(pending_);
    pending_ &= pending_ - 1;
    CsvField field{.text = {position_, stop}, .ends_record = *stop != dialect_.delimiter};
    while (field.ends_record && field.text.ends_with('\r')) field.text.remove_suffix(1);
    position_ = stop + 1;
    return field;
  }

  CsvField NextUnusual();

  CsvDialect dialect_;
  Arena& arena_;
  const char* start_;
  const char* end_;
  std::vector<uint64_t> separators_;  // The delimiters and line breaks.
  const char* position_ = nullptr;
  const uint64_t* word_ = nullptr;  // Of those, for the bytes at base_.
  const char* base_ = nullptr;
  uint64_t pending_ = 0;  // Its bits from position_ on.
  Notes notes_;
  std::string scratch_;
};

// The length of the whole records at the start of `text`, by the same rules; zero if none ends in it.
size_t WholeRecords(std::string_view text, const CsvDialect& dialect);

}  // namespace lade

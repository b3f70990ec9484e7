#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/xlsx/spill_buffer.h"
#include "formats/xlsx/zip_archive.h"

namespace lade::xlsx {

// The table of strings that cells name by index. Writers list strings in order of first use, so those that repeat
// tend to be in the 32 MiB that stay in memory, and the rest tend to be read back in order.
class SharedStrings {
 public:
  // Each thread needs one of its own.
  class Reader {
   public:
    explicit Reader(const SharedStrings& strings) : text_(strings.text_), ends_(strings.ends_) {}
    void Get(uint64_t index, std::string& out);

   private:
    uint64_t EndOf(uint64_t index);

    SpillBuffer::Reader text_;
    SpillBuffer::Reader ends_;
  };

  SharedStrings() = default;
  SharedStrings(ZipPart part, size_t stretch_bytes);

  uint64_t size() const { return ends_.size() / sizeof(uint64_t); }

 private:
  void Add(std::string_view text);

  SpillBuffer text_{size_t{24} << 20U};
  SpillBuffer ends_{size_t{8} << 20U};  // Where each string ends in text_.
};

}  // namespace lade::xlsx

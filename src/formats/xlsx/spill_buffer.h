#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lade::xlsx {

// Bytes that are appended, then read in any order. The first stay in memory; the rest go to an unlinked file in TMPDIR.
class SpillBuffer {
 public:
  // Reads a finished buffer. Each thread needs one of its own.
  class Reader {
   public:
    explicit Reader(const SpillBuffer& buffer) : buffer_(buffer) {}
    void Read(uint64_t offset, size_t size, char* out);

   private:
    struct Page {
      uint64_t number = 0;
      std::string bytes;
    };

    std::string_view SpilledFrom(uint64_t offset);

    const SpillBuffer& buffer_;
    std::vector<Page> cache_;
  };

  explicit SpillBuffer(size_t memory_bytes);
  ~SpillBuffer();
  SpillBuffer(const SpillBuffer&) = delete;
  SpillBuffer& operator=(const SpillBuffer&) = delete;

  void Append(std::string_view bytes);
  // Call once, after the last Append.
  void Finish() { Write(unwritten_); }
  uint64_t size() const { return size_; }

 private:
  void Write(std::string_view bytes);

  size_t memory_bytes_;
  uint64_t size_ = 0;
  std::string head_;
  std::string unwritten_;
  int file_ = -1;
};

}  // namespace lade::xlsx

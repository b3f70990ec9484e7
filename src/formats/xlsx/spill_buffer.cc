#include "formats/xlsx/spill_buffer.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "io/temporary.h"

namespace lade::xlsx {
namespace {

// A cache of our own rather than mmap, whose pages would count as this process's memory.
constexpr size_t kPageBytes = 4096;
constexpr size_t kCachedPages = 256;
constexpr size_t kWriteBytes = size_t{256} << 10U;

}  // namespace

// Reserved memory costs nothing until it is written, whereas growing would briefly need it twice.
SpillBuffer::SpillBuffer(size_t memory_bytes) : memory_bytes_(memory_bytes) { head_.reserve(memory_bytes); }

SpillBuffer::~SpillBuffer() {
  if (file_ >= 0) close(file_);
}

void SpillBuffer::Append(std::string_view bytes) {
  size_ += bytes.size();
  const size_t kept = std::min(bytes.size(), memory_bytes_ - head_.size());
  head_ += bytes.substr(0, kept);
  bytes.remove_prefix(kept);
  if (unwritten_.size() + bytes.size() < kWriteBytes) {
    unwritten_ += bytes;
    return;
  }
  Write(unwritten_);
  Write(bytes);
  unwritten_.clear();
}

void SpillBuffer::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    if (file_ < 0) file_ = CreateUnnamedFile();
    const ssize_t count = write(file_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw SystemError({}, "cannot write a temporary file");
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void SpillBuffer::Reader::Read(uint64_t offset, size_t size, char* out) {
  const std::string_view head = buffer_.head_;
  for (size_t done = 0; done < size;) {
    const uint64_t at = offset + done;
    const std::string_view bytes = at < head.size() ? head.substr(at) : SpilledFrom(at - head.size());
    done += bytes.copy(out + done, size - done);
  }
}

// The file's bytes from `offset` to the end of its page.
std::string_view SpillBuffer::Reader::SpilledFrom(uint64_t offset) {
  cache_.resize(kCachedPages);
  const uint64_t number = offset / kPageBytes;
  Page& page = cache_[number % kCachedPages];
  if (page.bytes.empty() || page.number != number) {
    const uint64_t start = number * kPageBytes;
    page.bytes.resize(std::min<uint64_t>(kPageBytes, buffer_.size_ - buffer_.head_.size() - start));
    page.number = number;
    if (pread(buffer_.file_, page.bytes.data(), page.bytes.size(), static_cast<off_t>(start)) !=
        std::ssize(page.bytes)) {
      page.bytes.clear();
      throw SystemError({}, "cannot read a temporary file");
    }
  }
  return std::string_view(page.bytes).substr(offset % kPageBytes);
}

}  // namespace lade::xlsx

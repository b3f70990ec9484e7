#include "io/input_file.h"

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

#include "base/arrow_status.h"
#include "base/interrupt.h"
#include "io/temporary.h"

namespace lade {

std::string InputFile::Head(int64_t bytes) const { return Unwrap(data->ReadAt(0, std::min(bytes, size)))->ToString(); }

std::shared_ptr<arrow::io::RandomAccessFile> OpenLocalFile(const std::filesystem::path& path, const std::string& name) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw SystemError(name, "cannot open it");
  return Unwrap(arrow::io::ReadableFile::Open(descriptor));
}

Spool::Spool() : descriptor_(CreateUnnamedFile()) {}
Spool::~Spool() { close(descriptor_); }

void Spool::Append(std::string_view bytes) {
  WriteAt(size_, bytes);
  size_ += std::ssize(bytes);
}

void Spool::WriteAt(int64_t place, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), place);
    if (written < 0) throw SystemError(TemporaryFolder(), "cannot write a temporary file");
    place += written;
    bytes.remove_prefix(static_cast<size_t>(written));
  }
}

void Spool::ReadAt(int64_t place, std::span<char> out) const {
  if (pread(descriptor_, out.data(), out.size(), place) != std::ssize(out)) {
    throw SystemError(TemporaryFolder(), "cannot read a temporary file");
  }
}

void Spool::Release(int64_t place, int64_t size) const {
  fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, place, size);
}

void Spool::Drain(int descriptor, const std::string& name) {
  constexpr int kPollMilliseconds = 100;
  std::vector<char> buffer(size_t{1} << 20U);
  while (true) {
    pollfd waiting{.fd = descriptor, .events = POLLIN};
    const bool ready = poll(&waiting, 1, kPollMilliseconds) > 0;
    ThrowIfInterrupted();
    if (!ready) continue;
    const ssize_t got = read(descriptor, buffer.data(), buffer.size());
    if (got == 0) return;
    if (got < 0 && errno != EINTR && errno != EAGAIN) throw SystemError(name, "cannot read it");
    if (got > 0) Append({buffer.data(), static_cast<size_t>(got)});
  }
}

InputFile Spool::Open(std::string name) const {
  return {.name = std::move(name), .data = Unwrap(arrow::io::ReadableFile::Open(dup(descriptor_))), .size = size_};
}

}  // namespace lade

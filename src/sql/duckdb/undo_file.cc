#include "sql/duckdb/undo_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "base/hash.h"
#include "sql/duckdb/log_marker.h"

namespace lade::duck {
namespace {

constexpr std::string_view kFormat = "lade undo 1\n";
constexpr int64_t kHeaderBytes = int64_t{3} * 4096;

struct Extent {
  int64_t offset = 0;
  int64_t bytes = 0;
};

struct Block {
  int64_t offset = 0;
  std::string_view bytes;
};

// Shorter where the file ends.
std::string ReadAt(const Descriptor& file, Extent extent) {
  std::string bytes(static_cast<size_t>(extent.bytes), '\0');
  size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t got = pread(file.get(), &bytes[done], bytes.size() - done, extent.offset + static_cast<off_t>(done));
    if (got <= 0) break;
    done += static_cast<size_t>(got);
  }
  bytes.resize(done);
  return bytes;
}

bool WriteDurably(const Descriptor& file, Block block) {
  while (!block.bytes.empty()) {
    const ssize_t put = pwrite(file.get(), block.bytes.data(), block.bytes.size(), block.offset);
    if (put < 0) return false;
    block = {block.offset + put, block.bytes.substr(static_cast<size_t>(put))};
  }
  return fdatasync(file.get()) == 0;
}

std::string ReadWhole(const Descriptor& file) {
  struct stat status{};
  return fstat(file.get(), &status) == 0 ? ReadAt(file, {0, status.st_size}) : "";
}

// Where commits went on during the checkpoint, they are in a second log, and DuckDB itself removes the marker.
void DropDeadMarkers(const std::filesystem::path& path, const Descriptor& database) {
  if (access((path.string() + ".checkpoint").c_str(), F_OK) == 0) return;
  const Descriptor file(path, O_RDWR);
  const std::string log = ReadWhole(file);
  const size_t length = LengthWithoutDeadMarkers(log, ReadAt(database, {0, kHeaderBytes}));
  if (length < log.size() && (ftruncate(file.get(), static_cast<off_t>(length)) != 0 || fdatasync(file.get()) != 0)) {
    throw SystemError(path, "cannot repair it");
  }
}

std::string Seal(std::string_view bytes) { return Hex(HashOf(bytes)); }

// Empty if the copy was itself cut short, since no checkpoint can have followed it then.
std::string ReadSealed(const Descriptor& file) {
  std::string copy = ReadWhole(file);
  const size_t end = copy.size() - std::min(copy.size(), 2 * sizeof(Digest));
  if (!copy.starts_with(kFormat) || copy.substr(end) != Seal(std::string_view(copy).substr(0, end))) return {};
  copy.resize(end);
  return copy;
}

std::vector<Block> Overwritten(std::string_view copy, const Descriptor& database) {
  std::vector<Block> blocks;
  for (copy.remove_prefix(kFormat.size() + kHeaderBytes); !copy.empty();) {
    Extent extent;
    std::memcpy(&extent, copy.data(), sizeof extent);
    const std::string_view bytes = copy.substr(sizeof extent, static_cast<size_t>(extent.bytes));
    if (bytes != ReadAt(database, extent)) blocks.push_back({extent.offset, bytes});
    copy.remove_prefix(sizeof extent + bytes.size());
  }
  return blocks;
}

}  // namespace

Descriptor::Descriptor(const std::filesystem::path& path, int flags, unsigned mode)
    : value_(open(path.c_str(), flags | O_CLOEXEC, mode)) {}

Descriptor::~Descriptor() { close(value_); }

UndoFile::UndoFile(const std::filesystem::path& database)
    : path_(std::filesystem::weakly_canonical(std::filesystem::absolute(database)).string() + ".undo"),
      database_(database, O_RDWR) {
  if (database_.get() < 0) throw SystemError(database, "cannot open it");
}

// A checkpoint ends by writing one of the headers.
bool UndoFile::IsOfThisCheckpoint(std::string_view copy) const {
  return copy.substr(kFormat.size(), kHeaderBytes) == ReadAt(database_, {0, kHeaderBytes});
}

bool UndoFile::Restore() {
  // DuckDB takes the same lock, which within one process is no conflict.
  struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(database_.get(), F_SETLK, &lock) != 0 && (errno == EACCES || errno == EAGAIN)) return false;
  DropDeadMarkers(std::filesystem::path(path_).replace_extension(".wal"), database_);
  const Descriptor file(path_, O_RDONLY);
  if (file.get() < 0) return true;
  const std::string copy = ReadSealed(file);
  if (!copy.empty() && IsOfThisCheckpoint(copy)) {
    for (const Block& block : Overwritten(copy, database_)) {
      if (!WriteDurably(database_, block)) throw SystemError(path_, "cannot repair the database from it");
    }
  }
  unlink(path_.c_str());
  return true;
}

void UndoFile::Save(const std::vector<int64_t>& blocks, int64_t block_bytes) {
  std::string copy = std::string(kFormat) + ReadAt(database_, {0, kHeaderBytes});
  for (const int64_t block : blocks) {
    const Extent extent{kHeaderBytes + (block * block_bytes), block_bytes};
    const std::string bytes = ReadAt(database_, extent);
    if (std::ssize(bytes) < block_bytes) continue;
    copy.append(reinterpret_cast<const char*>(&extent), sizeof extent).append(bytes);
  }
  struct stat status{};
  fstat(database_.get(), &status);
  saved_.clear();
  const Descriptor file(path_, O_WRONLY | O_CREAT | O_TRUNC, status.st_mode & DEFFILEMODE);
  if (file.get() < 0 || !WriteDurably(file, {0, copy + Seal(copy)})) {
    const int cause = errno;
    unlink(path_.c_str());
    errno = cause;
    throw SystemError(path_, "cannot write it");
  }
  saved_ = std::move(copy);
}

void UndoFile::RemoveIfSpent() {
  if (saved_.empty() || (IsCurrent() && !Overwritten(saved_, database_).empty())) return;
  unlink(path_.c_str());
  saved_.clear();
}

}  // namespace lade::duck

#include "sources/file_listing.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <set>

#include "base/arrow_status.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "formats/file_reader.h"
#include "io/http/download.h"
#include "io/store/spelling.h"

namespace lade {
namespace {

namespace fs = std::filesystem;

// Nothing exists below it, so a path from here is judged by its spelling alone.
constexpr const char* kNowhere = "/dev/null";

int64_t NanosOf(const timespec& time) { return (time.tv_sec * 1'000'000'000) + time.tv_nsec; }

bool IsPattern(const fs::path& base, const std::string& pattern) {
  std::error_code ignored;
  return IsGlob(pattern) && !fs::exists(base / pattern, ignored);
}

fs::directory_iterator EntriesOf(const fs::path& folder) {
  ThrowIfInterrupted();
  std::error_code problem;
  fs::directory_iterator entries(folder, problem);
  if (problem) throw Error(folder, "cannot list it: " + problem.message(), "check the path and its permissions");
  return entries;
}

void AddFolder(const fs::path& root, const fs::path& below, const std::string& shown, Warnings& warnings,
               std::set<std::string>& found) {
  for (const fs::directory_entry& entry : EntriesOf(root / below)) {
    const std::string name = entry.path().filename();
    if (IsJunk(name)) continue;
    if (entry.is_directory()) {
      if (!entry.is_symlink()) AddFolder(root, below / name, shown, warnings, found);
    } else if (IsDataFile(shown / below / name, warnings)) {
      found.insert(below / name);
    }
  }
}

// `**` stands for any number of folders.
void AddMatches(const fs::path& root, const fs::path& below, std::span<const std::string> parts,
                std::set<std::string>& found) {
  if (parts.empty()) {
    if (fs::is_regular_file(root / below)) found.insert(below);
    return;
  }
  if (!fs::is_directory(root / below)) return;
  const bool is_deep = parts[0] == "**";
  if (is_deep && parts.size() > 1) AddMatches(root, below, parts.subspan(1), found);
  for (const fs::directory_entry& entry : EntriesOf(root / below)) {
    const std::string name = entry.path().filename();
    if (IsJunk(name) && parts[0][0] != name[0]) continue;
    if (is_deep && entry.is_directory() && !entry.is_symlink()) AddMatches(root, below / name, parts, found);
    if (is_deep ? parts.size() == 1 : GlobMatches(parts[0], name))
      AddMatches(root, below / name, parts.subspan(1), found);
  }
}

// The folders before the first wildcard, and the parts from there on.
std::pair<fs::path, std::vector<std::string>> SplitPattern(const fs::path& base, const std::string& pattern) {
  fs::path fixed;
  std::vector<std::string> parts;
  for (const fs::path& part : fs::path(pattern)) {
    if (parts.empty() && !IsPattern(base / fixed, part)) {
      fixed /= part;
    } else if (!part.empty()) {
      parts.push_back(part);
    }
  }
  return {fixed, parts};
}

// What the listing found of a file.
struct Sighting {
  std::string below;  // The listed folder.
  ino_t inode = 0;
  int64_t size = 0;
  int64_t modified = 0;
  int64_t changed = 0;  // Zero if it is too fresh for its times to be trusted.
  size_t end = 0;       // A hash of its last bytes, from when it was first opened.
};

Sighting Sight(const fs::path& path, const std::string& name, std::string below) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw SystemError(name, "cannot read it");
  // A change within the same tick of the file system's clock would leave the times as they are.
  const auto settled = std::chrono::system_clock::now() - std::chrono::seconds(2);
  const int64_t changed = NanosOf(status.st_ctim);
  return {std::move(below), status.st_ino, status.st_size, NanosOf(status.st_mtim),
          std::chrono::nanoseconds(changed) < settled.time_since_epoch() ? changed : 0};
}

// Opens a file as often as it is read, as long as it is the one that was listed. It may have grown.
class LocalFile {
 public:
  LocalFile(std::string path, std::string name, std::shared_ptr<Sighting> listed)
      : path_(std::move(path)), name_(std::move(name)), listed_(std::move(listed)) {}

  std::shared_ptr<arrow::io::RandomAccessFile> operator()() const {
    std::shared_ptr<arrow::io::RandomAccessFile> file = OpenLocalFile(path_, name_);
    struct stat now{};
    if (stat(path_.c_str(), &now) != 0) throw SystemError(name_, "cannot read it");
    const bool may_be_same =
        now.st_size > listed_->size || (now.st_size == listed_->size && NanosOf(now.st_mtim) == listed_->modified);
    if (now.st_ino == listed_->inode && may_be_same && EndsAsBefore(*file)) return file;
    throw Error(name_, "it was changed while the run was reading it", "run again once it is no longer being written");
  }

 private:
  // Tells a file that was added to from a longer one that was written over it.
  bool EndsAsBefore(arrow::io::RandomAccessFile& file) const {
    const int64_t bytes = std::min<int64_t>(listed_->size, 4096);
    const std::shared_ptr<arrow::Buffer> last = Unwrap(file.ReadAt(listed_->size - bytes, bytes));
    const size_t end = std::hash<std::string_view>()(std::string_view(*last)) | 1U;
    size_t before = 0;
    return std::atomic_ref(listed_->end).compare_exchange_strong(before, end) || before == end;
  }

  std::string path_;
  std::string name_;
  std::shared_ptr<Sighting> listed_;
};

ListedFile Describe(const fs::path& absolute, const std::string& name, const std::shared_ptr<Sighting>& seen) {
  return {.open = LocalFile(absolute, name, seen),
          .name = NameAsText(name),
          .key = NameAsText(seen->below),
          .size = seen->size,
          .modified_nanos = seen->modified,
          .stamp = seen->changed == 0 ? "" : fmt::format("{}-{}-{}", seen->inode, seen->modified, seen->changed),
          .place = absolute};
}

Listing ListingOf(const fs::path& base, const fs::path& folder, const std::set<std::string>& found) {
  const auto seen = std::make_shared<std::vector<Sighting>>();
  seen->reserve(found.size());
  for (const std::string& below : found) seen->push_back(Sight(base / folder / below, folder / below, below));
  if (!std::ranges::all_of(found, IsUtf8)) {
    std::ranges::sort(*seen, {}, [](const Sighting& file) { return NameAsText(file.below); });
  }
  const fs::path root = base / folder;
  return {seen->size(), [seen, folder, root = root.empty() ? fs::current_path() : fs::absolute(root)](size_t index) {
            Sighting& file = (*seen)[index];
            return Describe(root / file.below, folder / file.below, {seen, &file});
          }};
}

}  // namespace

// Bookkeeping of other tools: _SUCCESS, _delta_log, .DS_Store, Excel's ~$ lock files. `_day=1` is a partition.
bool IsJunk(const std::string& name) {
  if (name.starts_with('_')) return !FormatByName(name) && name.find('=') == std::string::npos;
  return name.starts_with('.') || name.starts_with("~$");
}

bool IsDataFile(const std::string& name, Warnings& warnings) {
  if (FormatByName(name) && name[name.rfind('/') + 1] != '_') return true;
  warnings.Add("skipped file", name + ": skipped, as its name is not that of a data file; a glob can name it");
  return false;
}

std::string NameAsText(const std::string& name) {
  if (IsUtf8(name)) return name;
  std::string escaped;
  AppendJsonString(name, escaped);
  return escaped.substr(1, escaped.size() - 2);
}

Listing ListFiles(const fs::path& base, const std::string& pattern, Warnings& warnings) {
  fs::path folder = pattern;
  std::set<std::string> found;
  std::error_code ignored;
  if (IsPattern(base, pattern)) {
    std::vector<std::string> parts;
    std::tie(folder, parts) = SplitPattern(base, pattern);
    AddMatches("." / base / folder, {}, parts, found);
  } else if (fs::is_directory(base / pattern, ignored)) {
    AddFolder(base / pattern, {}, pattern, warnings, found);
  } else {
    const auto seen = std::make_shared<Sighting>(Sight(base / pattern, pattern, folder.filename()));
    return Listing(Describe(fs::absolute(base / pattern), pattern, seen));
  }
  return ListingOf(base, folder, found);
}

void Relist(ListedFile& file) {
  struct stat status{};
  if (stat(file.place.c_str(), &status) != 0) {
    throw Error(file.place, "an executor cannot read it: " + std::generic_category().message(errno),
                "put the files in a store, or in a folder that every machine has under the same path");
  }
  file.open =
      LocalFile(file.place, file.name, std::make_shared<Sighting>("", status.st_ino, file.size, file.modified_nanos));
}

std::string DefaultTableName(const fs::path& base, const std::string& pattern) {
  if (pattern == "-") return "stdin";
  // Nothing before the path, nor a web address's query, may end up in a name: either can hold a secret.
  if (const size_t scheme_end = pattern.find("://"); scheme_end != std::string::npos) {
    const bool is_web = http::IsWebUrl(pattern);
    const std::string rest = (is_web ? http::ShownUrl(pattern) : pattern).substr(scheme_end + 3);
    const std::string path = rest.substr(rest.substr(0, rest.find('/')).rfind('@') + 1);
    return DefaultTableName(kNowhere, is_web ? store::DecodePercents(path) : path);
  }
  if (pattern.starts_with('@') && pattern.size() > 1 && !fs::exists(base / pattern)) {
    return DefaultTableName(kNowhere, pattern.substr(1));
  }
  fs::path folder = pattern;
  std::error_code ignored;
  if (IsPattern(base, pattern)) {
    // orders_*.csv gives `orders`; logs/*.csv gives `logs`.
    const std::string name = BareName(pattern);
    std::string start = name.substr(0, name.find_first_of("*?["));
    if (start != name) start.erase(start.find_last_not_of("-_. ") + 1);
    if (!start.empty()) return NameAsText(start);
    folder = SplitPattern(base, pattern).first;
  } else if (!fs::is_directory(base / pattern, ignored) && !pattern.ends_with('/')) {
    return NameAsText(BareName(pattern));
  }
  return NameAsText((fs::absolute(base / folder / ".") / "").lexically_normal().parent_path().filename());
}

}  // namespace lade

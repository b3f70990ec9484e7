#include "sources/file_memory.h"

#include <arrow/io/interfaces.h>
#include <nlohmann/json.hpp>

#include "base/arrow_status.h"
#include "base/interrupt.h"
#include "formats/file_reader.h"

namespace lade {
namespace {

struct Memory {
  int64_t size = 0;
  std::string hash;
  std::string stamp;
};

Memory Parse(const std::string& entry, const std::string& file) try {
  const auto json = nlohmann::json::parse(entry);
  return {json.at("size"), json.at("xxh128"), json.at("stamp")};
} catch (const nlohmann::json::exception&) {
  throw Error("table _ingest_state", "the saved state of " + file + " cannot be read",
              "restore that row, or delete it to load the file again");
}

void HashRange(const InputFile& file, int64_t from, int64_t to, Hasher& hasher) {
  std::string buffer(static_cast<size_t>(std::min(to - from, int64_t{256} << 10U)), '\0');
  while (from < to) {
    ThrowIfInterrupted();
    const int64_t got = Unwrap(file.data->ReadAt(from, std::min(to - from, std::ssize(buffer)), buffer.data()));
    if (got == 0)
      throw Error(file.name, "the file shrank while it was read", "run again once it is no longer being written");
    hasher.Add({buffer.data(), static_cast<size_t>(got)});
    from += got;
  }
}

}  // namespace

std::string EntryOf(const ListedFile& file, const Digest& content) {
  return nlohmann::json{{"size", file.size}, {"xxh128", Hex(content)}, {"stamp", file.stamp}}.dump();
}

bool IsUntouched(const ListedFile& file, const std::optional<std::string>& saved) {
  if (!saved || file.stamp.empty()) return false;
  const Memory old = Parse(*saved, file.name);
  return old.size == file.size && old.stamp == file.stamp;
}

FileVerdict JudgeFile(const ListedFile& file, const std::optional<std::string>& saved, const FileSettings& settings) {
  using enum FileVerdict::Change;
  if (IsUntouched(file, saved)) return {kNone};
  const Memory old = saved ? Parse(*saved, file.name) : Memory();

  const InputFile input{.name = file.name, .data = file.open(), .size = file.size};
  Hasher hasher;
  const int64_t shared = std::clamp<int64_t>(old.size, 0, file.size);
  HashRange(input, 0, shared, hasher);
  const bool keeps_old_bytes = shared == old.size && Hex(hasher.Peek()) == old.hash;
  HashRange(input, shared, file.size, hasher);

  const Digest content = hasher.Peek();
  if (!saved || (old.size == 0 && file.size > 0)) return {kNew, 0, content};
  if (keeps_old_bytes && old.size == file.size) return {kNone, 0, content};
  const std::optional<int64_t> loaded = keeps_old_bytes ? TextBeforeGrowth(input, old.size, settings) : std::nullopt;
  return {loaded ? kGrew : kOther, loaded.value_or(0), content};
}

}  // namespace lade

#pragma once

#include <optional>
#include <string>

#include "base/hash.h"
#include "model/pipeline.h"
#include "sources/file_listing.h"

namespace lade {

// A file, against what an earlier run saved about it.
struct FileVerdict {
  enum class Change : std::uint8_t { kNew, kNone, kGrew, kOther };

  Change change = Change::kNew;
  int64_t text_already_loaded = 0;  // For one that grew.
  std::optional<Digest> content;    // Not found out for an untouched file.
};

// What to save about a file.
std::string EntryOf(const ListedFile& file, const Digest& content);

// Whether its size and stamp alone show that it is as it was.
bool IsUntouched(const ListedFile& file, const std::optional<std::string>& saved);

// Compares by content. Throws if `saved` cannot be read.
FileVerdict JudgeFile(const ListedFile& file, const std::optional<std::string>& saved, const FileSettings& settings);

}  // namespace lade

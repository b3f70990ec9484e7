#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sources/source.h"

namespace lade {

struct Progress {
  enum class Stage : std::uint8_t { kSurveying, kLoading, kApplying };

  std::string table;
  Stage stage = Stage::kLoading;
  int64_t rows = 0;
  int64_t bytes = 0;
  int64_t total_bytes = 0;  // Zero if unknown.
};

struct Cluster;

struct RunOptions {
  std::string run_id;  // Empty for a new run.
  std::vector<std::string> only;
  bool full_refresh = false;
  bool strict = false;
  bool follow = false;
  std::optional<Backfill> backfill;
  bool dry_run = false;              // Plan and check everything, and write nothing.
  const Cluster* cluster = nullptr;  // To spread the work over.

  // These are called on the thread that started the run.
  std::function<void(const std::string& run_id)> on_start = [](const std::string&) {};
  // What a run that follows a stream has to say while it goes on.
  std::function<void(const std::string&)> on_notice = [](const std::string&) {};
  std::function<void(const Progress&)> on_progress = [](const Progress&) {};
};

}  // namespace lade

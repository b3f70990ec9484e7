#pragma once

#include <cstddef>
#include <string>

#include "engine/wiring.h"

namespace lade {

// One attempt at one split of a spread load.
struct Task {
  std::string orders;
  std::string split;
  size_t index = 0;  // Of the split, in source order.
  size_t threads = 1;
  // For a cluster that has the rows: those of this split. They are read once.
  const Extract* rows = nullptr;
  std::string run_id;  // If the run had none when it was planned.
};

// Gives the answer for Cluster::run. Whether it returns, throws or dies, it changes no table.
std::string DoTask(const Task& task, const Wiring& wiring);

}  // namespace lade

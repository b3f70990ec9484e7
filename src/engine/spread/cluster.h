#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/store/stores.h"

namespace lade {

// Other processes, which do a load's reading, fitting and encoding. Lade has no cluster of its own.
struct Cluster {
  // Has DoTask run with these orders on each split, anywhere and as often as it takes, and gives one answer for each,
  // in order. It throws if it cannot.
  std::function<std::vector<std::string>(const std::string& orders, const std::vector<std::string>& splits)> run;

  size_t slots = 1;         // How many tasks it runs at a time.
  int64_t split_bytes = 0;  // Of files; zero to choose.
  // Where rows wait for a target that only one process can write to.
  std::optional<StorePath> staging;

  // The cluster has the rows, in any number of splits of its own, and the source only shows their columns. It is then
  // asked only to stage them, which it can do only once.
  bool has_rows = false;
  std::string load_id;  // Of such a load, which one process may plan and another commit.
};

}  // namespace lade

#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace lade {

// An environment variable, if it is set.
inline std::optional<std::string> Environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): it changes only before any thread.
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

}  // namespace lade

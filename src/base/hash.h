#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace lade {

// XXH3, 128 bits, most significant byte first. Digests are stored in targets, so the function must never change.
using Digest = std::array<uint8_t, 16>;

Digest HashOf(std::string_view bytes);
std::string Hex(const Digest& digest);

class Hasher {
 public:
  Hasher();
  ~Hasher();
  Hasher(const Hasher&) = delete;
  Hasher& operator=(const Hasher&) = delete;

  void Add(std::string_view bytes);
  // The digest of everything added so far; more may be added afterwards.
  Digest Peek() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// 26 characters that sort by time of creation and never repeat (a ULID).
std::string NewId();
// Whether the text is such an id, in either case, and was made longer ago than `age`.
bool IsIdOlderThan(std::string_view id, std::chrono::milliseconds age);

}  // namespace lade

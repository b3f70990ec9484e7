#include "base/hash.h"

#define XXH_INLINE_ALL
#include <fmt/ranges.h>
#include <xxhash.h>

#include <bit>
#include <chrono>
#include <random>

#include "base/text.h"

namespace lade {
namespace {

constexpr std::string_view kAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
constexpr size_t kIdCharacters = 26;

// How the ids of that moment start.
std::string IdStartAt(std::chrono::system_clock::time_point moment) {
  auto time = static_cast<uint64_t>(std::chrono::floor<std::chrono::milliseconds>(moment.time_since_epoch()).count());
  std::string start(10, '0');
  for (size_t i = start.size(); i-- > 0; time /= kAlphabet.size()) start[i] = kAlphabet[time % kAlphabet.size()];
  return start;
}

Digest Canonical(XXH128_hash_t hash) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, hash);
  return std::bit_cast<Digest>(canonical);
}

}  // namespace

Digest HashOf(std::string_view bytes) { return Canonical(XXH3_128bits(bytes.data(), bytes.size())); }

std::string Hex(const Digest& digest) { return fmt::format("{:02x}", fmt::join(digest, "")); }

struct Hasher::State {
  XXH3_state_t xxh3;
};

Hasher::Hasher() : state_(std::make_unique<State>()) { XXH3_128bits_reset(&state_->xxh3); }
Hasher::~Hasher() = default;
void Hasher::Add(std::string_view bytes) { XXH3_128bits_update(&state_->xxh3, bytes.data(), bytes.size()); }
Digest Hasher::Peek() const { return Canonical(XXH3_128bits_digest(&state_->xxh3)); }

std::string NewId() {
  std::string id = IdStartAt(std::chrono::system_clock::now());
  std::random_device random("/dev/urandom");
  while (id.size() < kIdCharacters) id += kAlphabet[random() % kAlphabet.size()];
  return id;
}

bool IsIdOlderThan(std::string_view id, std::chrono::milliseconds age) {
  const std::string lower = AsciiLower(id);
  return lower.size() == kIdCharacters && lower.find_first_not_of(AsciiLower(kAlphabet)) == std::string::npos &&
         lower < AsciiLower(IdStartAt(std::chrono::system_clock::now() - age));
}

}  // namespace lade

#include "formats/byte_scan.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#ifdef __x86_64__
#define LADE_EACH_WIDTH __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define LADE_EACH_WIDTH
#endif

namespace lade {
namespace {

using Bytes = char __attribute__((vector_size(kScanStride)));
using Bits = bool __attribute__((ext_vector_type(kScanStride)));

[[gnu::always_inline]] inline uint64_t Matches(const char* start, char one, char other) {
  Bytes bytes;
  std::memcpy(&bytes, start, sizeof bytes);
  return __builtin_bit_cast(uint64_t, __builtin_convertvector((bytes == one) | (bytes == other), Bits));
}

LADE_EACH_WIDTH size_t CountInStrides(const char* start, size_t strides, char byte) {
  size_t count = 0;
  for (size_t i = 0; i < strides; ++i) {
    count += static_cast<size_t>(std::popcount(Matches(start + (i * kScanStride), byte, byte)));
  }
  return count;
}

LADE_EACH_WIDTH void MarkStrides(const char* start, std::span<uint64_t> words, char one, char other) {
  for (size_t i = 0; i < words.size(); ++i) words[i] = Matches(start + (i * kScanStride), one, other);
}

}  // namespace

size_t CountBytes(std::string_view text, char byte) {
  const size_t strides = text.size() / kScanStride;
  const auto in_rest = static_cast<size_t>(std::ranges::count(text.substr(strides * kScanStride), byte));
  return CountInStrides(text.data(), strides, byte) + in_rest;  // NOLINT(bugprone-suspicious-stringview-data-usage)
}

std::vector<uint64_t> MarkBytes(std::string_view text, char one, char other) {
  std::vector<uint64_t> words((text.size() / kScanStride) + 1);
  MarkStrides(text.data(), words, one, other);  // NOLINT(bugprone-suspicious-stringview-data-usage)
  return words;
}

}  // namespace lade

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

// Loops over bytes that are compiled for SSE2, AVX2 and AVX-512. The widest that the processor has is picked at start.
namespace lade {

inline constexpr size_t kScanStride = 64;

size_t CountBytes(std::string_view text, char byte);

// A bit for each byte that is one of the two, from the lowest bit of the first word. It also looks at the rest of the
// last word's bytes, which follow the text: at least one, and at most kScanStride.
std::vector<uint64_t> MarkBytes(std::string_view text, char one, char other);

}  // namespace lade

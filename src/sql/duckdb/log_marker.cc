#include "sql/duckdb/log_marker.h"

#include <cstdint>
#include <cstring>
#include <vector>

namespace lade::duck {
namespace {

using namespace std::string_view_literals;

// DuckDB spells a field as its number in two bytes, and then its value. 100 is 'd', and 101 is 'e'.
constexpr auto kLogStart = "d\0be\0\x02\xFF\xFF"sv;
constexpr auto kFlush = "d\0d\xFF\xFF"sv;
constexpr auto kMarker = "d\0ce\0"sv;
constexpr auto kBlockField = "d\0"sv;
constexpr size_t kEntryHead = 16;  // Its size, and a checksum.
constexpr size_t kHeaderBytes = 4096;

uint64_t NumberAt(std::string_view bytes, size_t offset) {
  uint64_t number = 0;
  std::memcpy(&number, &bytes[offset], sizeof number);
  return number;
}

// Each of the two headers has a checksum, the count of checkpoints, and where the catalog starts.
uint64_t CurrentCatalog(std::string_view headers) {
  const bool is_first = NumberAt(headers, kHeaderBytes + 8) > NumberAt(headers, (2 * kHeaderBytes) + 8);
  return NumberAt(headers, ((is_first ? 1 : 2) * kHeaderBytes) + 16);
}

// Where the marker's checkpoint was to put the catalog.
uint64_t CatalogOf(std::string_view marker) {
  marker.remove_prefix(kMarker.size());
  if (!marker.starts_with(kBlockField)) return 0;
  uint64_t number = 0;
  unsigned shift = 0;
  for (const char byte : marker.substr(kBlockField.size(), 10)) {
    number |= uint64_t{static_cast<uint8_t>(byte) & 0x7FU} << shift;
    if (static_cast<uint8_t>(byte) < 0x80U) break;
    shift += 7;
  }
  return number;
}

}  // namespace

size_t LengthWithoutDeadMarkers(std::string_view log, std::string_view headers) {
  if (!log.starts_with(kLogStart) || headers.size() < 3 * kHeaderBytes) return log.size();
  std::vector<std::string_view> entries;
  for (std::string_view rest = log.substr(kLogStart.size()); !rest.empty();) {
    // DuckDB cuts a torn entry off by itself.
    if (rest.size() < kEntryHead || NumberAt(rest, 0) > rest.size() - kEntryHead) break;
    entries.push_back(rest.substr(kEntryHead, NumberAt(rest, 0)));
    rest.remove_prefix(kEntryHead + entries.back().size());
  }
  size_t length = log.size();
  for (size_t end = entries.size(); end >= 2 && entries[end - 1] == kFlush; end -= 2) {
    const std::string_view marker = entries[end - 2];
    if (!marker.starts_with(kMarker) || CatalogOf(marker) == CurrentCatalog(headers)) break;
    length = static_cast<size_t>(marker.data() - log.data()) - kEntryHead;
  }
  return length;
}

}  // namespace lade::duck

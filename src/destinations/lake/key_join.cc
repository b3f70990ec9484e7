#include "destinations/lake/key_join.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <bit>

#include "shape/fitting/key_hash.h"

namespace lade::lake {
namespace {

using Halves = std::array<uint64_t, 2>;

bool EndsBefore(const Value& upper, const Value& lower) { return IsKnown(upper) && upper < lower; }

}  // namespace

void KeyRanges::Add(Value lower, Value upper) {
  ranges_.emplace_back(std::move(lower), std::move(upper));
  is_tidy_ = false;
}

void KeyRanges::Add(const arrow::Array& values) {
  constexpr int64_t kMostSingleValues = 20'000;
  // NaN is a key that no statistics speak of.
  if (arrow::is_floating(values.type_id())) return Add({}, {});
  values_seen_ += values.length();
  Value lowest;
  Value highest;
  for (int64_t row = 0; row < values.length(); ++row) {
    const Value value = ValueAt(values, row);
    if (!IsKnown(value)) continue;
    if (values_seen_ <= kMostSingleValues) {
      Add(value, value);
      continue;
    }
    if (!IsKnown(lowest) || value < lowest) lowest = value;
    if (highest < value) highest = value;
  }
  if (IsKnown(lowest)) Add(lowest, highest);
}

void KeyRanges::Tidy() {
  std::ranges::sort(ranges_);
  std::vector<std::pair<Value, Value>> apart;
  for (auto& range : ranges_) {
    if (apart.empty() || EndsBefore(apart.back().second, range.first)) {
      apart.push_back(std::move(range));
    } else if (!IsKnown(range.second) || EndsBefore(apart.back().second, range.second)) {
      apart.back().second = std::move(range.second);
    }
  }
  ranges_ = std::move(apart);
  is_tidy_ = true;
}

bool KeyRanges::Overlaps(const Value& lower, const Value& upper) {
  if (!is_tidy_) Tidy();
  const auto first =
      std::ranges::partition_point(ranges_, [&](const auto& range) { return EndsBefore(range.second, lower); });
  return first != ranges_.end() && !EndsBefore(upper, first->first);
}

ArrayPtr DigestsOf(const arrow::RecordBatch& rows, std::span<const Field> fields) {
  std::vector<TypedArray> columns;
  for (const Field& field : fields) columns.push_back({field.type, ColumnAt(rows, columns.size())});
  std::vector<KeyColumn> keys;
  keys.reserve(columns.size());
  for (const TypedArray& column : columns) keys.push_back({&column});
  return HashKeys(keys, static_cast<size_t>(rows.num_rows())).array;
}

Digest DigestAt(const arrow::Array& digests, int64_t row) {
  Digest digest;
  std::memcpy(digest.data(), static_cast<const arrow::FixedSizeBinaryArray&>(digests).GetValue(row), digest.size());
  return digest;
}

KeyJoin::KeyJoin(int64_t expected_keys) {
  constexpr size_t kBitsPerKey = 16;
  constexpr size_t kMostBits = size_t{1} << 28U;
  filter_.resize(std::bit_ceil(std::min(kBitsPerKey * static_cast<size_t>(expected_keys), kMostBits)));
}

size_t KeyJoin::SlotOf(const Digest& key) const { return std::bit_cast<Halves>(key)[1] & (filter_.size() - 1); }

void KeyJoin::Deal(const Digest& key, bool is_match, std::string_view record) {
  buffer_.assign(key.begin(), key.end()).append(1, is_match ? '\1' : '\0').append(record);
  piles_.Add(std::bit_cast<Halves>(key)[0] % Piles::kCount, buffer_);
}

void KeyJoin::Add(const Digest& key, std::string_view record) {
  filter_[SlotOf(key)] = true;
  Deal(key, false, record);
}

void KeyJoin::AddMatch(const Digest& key, std::string_view record) { Deal(key, true, record); }

void KeyJoin::Run(const std::function<void(Records, Records)>& take) const {
  struct Entry {
    Halves key;
    size_t start;
    size_t size;
  };
  std::string bytes;
  std::vector<Entry> entries;
  std::array<std::vector<std::string_view>, 2> sides;
  for (size_t pile = 0; pile < Piles::kCount; ++pile) {
    bytes.clear();
    entries.clear();
    piles_.Each(pile, [&](std::string_view record) {
      const auto [key, rest] = Unpacked<Halves>(record);
      entries.push_back({key, bytes.size(), rest.size()});
      bytes += rest;
    });
    std::ranges::sort(entries, {},
                      [](const Entry& entry) { return std::tie(entry.key[0], entry.key[1], entry.start); });
    for (size_t i = 0; i < entries.size(); ++i) {
      const std::string_view record = std::string_view(bytes).substr(entries[i].start, entries[i].size);
      sides[record[0] == '\0' ? 0 : 1].push_back(record.substr(1));
      if (i + 1 < entries.size() && entries[i + 1].key == entries[i].key) continue;
      if (!sides[0].empty()) take(sides[0], sides[1]);
      for (auto& side : sides) side.clear();
    }
  }
}

}  // namespace lade::lake

#include "destinations/lake/quarantined.h"

#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "destinations/lake/file_scan.h"
#include "destinations/lake/shapes.h"
#include "io/scratch.h"
#include "model/names.h"

namespace lade::lake {

// Rewrites leave the records in no order, so they wait in a temporary file while their places are sorted.
void ReadQuarantined(LakeTable& quarantine, const std::function<void(const QuarantinedRecord&)>& take) {
  if (!quarantine.exists()) return;
  const std::vector<std::string_view> wanted = {
      names::kIngestedAt, names::kOrder,        names::kId,           "raw",
      "reason",           names::kSourceFile,   names::kSourceFormat, names::kSourceTable,
      names::kKeyHash,    names::kSupersededBy, names::kRowNumber};
  const Shape& shape = quarantine.snapshot().shape;
  std::vector<Type> types;
  types.reserve(wanted.size());
  for (const std::string_view name : wanted) types.push_back(shape.fields[PlaceOf(shape, name)].type);
  types[0] = Type::Of(Kind::kTimestamp);

  Scratch scratch;
  std::vector<std::pair<std::pair<Value, Value>, Scratch::Extent>> places;
  const BatchStream scan = ScanTable(quarantine, {wanted.begin(), wanted.end()});
  while (const Batch rows = scan()) {
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      const auto at = [&](size_t column) { return ValueAt(ValuesAt(*rows, column), row); };
      std::vector<std::string> texts;
      texts.reserve(wanted.size());
      for (size_t i = 0; i < wanted.size(); ++i) texts.push_back(IsKnown(at(i)) ? SpellValue(at(i), types[i]) : "");
      std::string bytes;
      nlohmann::json::to_cbor(texts, bytes);
      places.emplace_back(std::pair(at(0), at(1)), scratch.Append(bytes));
    }
  }
  std::ranges::sort(places, [](const auto& a, const auto& b) { return a.first < b.first; });
  for (const auto& [arrival, extent] : places) {
    const std::vector<std::string> texts = nlohmann::json::from_cbor(scratch.Read(extent));
    take({.id = texts[2],
          .raw = texts[3],
          .reason = texts[4],
          .file = texts[5],
          .row_number = texts[10].empty() ? 0 : std::stoll(texts[10]),
          .format = texts[6],
          .source_table = texts[7],
          .has_key = !texts[8].empty(),
          .is_superseded = !texts[9].empty(),
          .quarantined_at = texts[0]});
  }
}

}  // namespace lade::lake

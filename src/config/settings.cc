#include "config/settings.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "base/limits.h"

namespace lade::config {
namespace {

// A number from 0 up, and the text after it.
std::optional<std::pair<double, std::string>> SplitAmount(const std::string& text) {
  double amount = 0;
  const char* end = text.data() + text.size();
  const auto [rest, problem] = std::from_chars(text.data(), end, amount, std::chars_format::fixed);
  if (problem != std::errc() || !std::isfinite(amount) || amount < 0) return std::nullopt;
  return std::pair(amount, std::string(Trim({rest, end})));
}

QuarantineLimit ParseLimit(const Node& node) {
  const auto parts = SplitAmount(node.Text());
  if (parts && parts->second == "%" && parts->first <= 100) return {parts->first, true};
  if (parts && parts->second.empty() && parts->first == std::floor(parts->first)) return {parts->first, false};
  node.Refuse(Excerpt(node.Text()) + " is neither a count nor a share", "write 100 or 1%");
}

Keys ParseKeys(const Node& node) {
  Keys keys;
  for (const Node* item : node.Items()) keys.push_back(item->Name());
  if (keys.empty() || keys.size() > kMaxKeyColumns) {
    node.Refuse(fmt::format("a key has 1 to {} columns, and this has {}", kMaxKeyColumns, keys.size()));
  }
  return keys;
}

}  // namespace

const Keys& SettingKeys() {
  static const Keys keys = {"mode",   "primaryKey",     "mergeKeys",     "schemaChanges",
                            "schema", "createTable",    "lineage",       "nested",
                            "naming", "maxQuarantined", "replaceBy",     "timestampPrecision",
                            "cursor", "lookback",       "deleteMissing", "excludeAt"};
  return keys;
}

std::optional<bool> ParseExcludeAt(const Node& node) {
  const Node* place = node.Find("excludeAt");
  return place == nullptr ? std::nullopt : std::optional(place->Choose<bool>({{"source", false}, {"reader", true}}));
}

TableSettings ParseSettings(const Node& node) {
  TableSettings settings;
  if (const Node* mode = node.Find("mode")) {
    settings.mode =
        mode->Choose<Mode>({{"append", Mode::kAppend}, {"replace", Mode::kReplace}, {"merge", Mode::kMerge}});
  }
  if (const Node* keys = node.Find("primaryKey", "mergeKeys")) settings.keys = ParseKeys(*keys);
  if (const Node* policy = node.Find("schemaChanges")) {
    using enum SchemaPolicy;
    settings.schema_changes =
        policy->Choose<SchemaPolicy>({{"widen", kWiden}, {"approve", kApprove}, {"fail", kFail}, {"ignore", kIgnore}});
  }
  if (const Node* schema = node.Find("schema")) {
    settings.dynamic_schema = schema->Choose<bool>({{"fixed", false}, {"dynamic", true}});
    if (settings.dynamic_schema == false) {
      if (settings.schema_changes.value_or(SchemaPolicy::kFail) != SchemaPolicy::kFail) {
        schema->Refuse("a fixed schema means `schemaChanges: fail`, and another policy is given",
                       "keep one of the two");
      }
      settings.schema_changes = SchemaPolicy::kFail;
    }
  }
  if (const Node* create = node.Find("createTable")) settings.create_table = create->Truth();
  if (const Node* limit = node.Find("maxQuarantined")) settings.max_quarantined = ParseLimit(*limit);
  if (const Node* lineage = node.Find("lineage")) settings.lineage = lineage->Truth();
  if (const Node* nested = node.Find("nested"))
    settings.keep_nested = nested->Choose<bool>({{"keep", true}, {"flatten", false}});
  if (const Node* naming = node.Find("naming"))
    settings.snake_case = naming->Choose<bool>({{"snake_case", true}, {"keep", false}});
  if (const Node* precision = node.Find("timestampPrecision")) {
    settings.truncate_timestamps = precision->Choose<bool>({{"truncate", true}, {"exact", false}});
  }
  if (const Node* how = node.Find("replaceBy")) {
    using enum ReplaceBy;
    settings.replace_by = how->Choose<ReplaceBy>({{"size", kSize}, {"delete", kDelete}, {"truncate", kTruncate}});
  }
  if (const Node* cursor = node.Find("cursor")) settings.cursor = cursor->Name();
  if (const Node* lookback = node.Find("lookback")) {
    const bool is_bare = ParseWhole(lookback->Text()).has_value();
    settings.lookback =
        is_bare ? std::to_string(lookback->Whole()) : fmt::format("{}ms", ParseDuration(*lookback).count());
  }
  if (const Node* deletes = node.Find("deleteMissing")) settings.delete_missing = deletes->Truth();
  settings.excludes_at_reader = ParseExcludeAt(node);
  return settings;
}

std::chrono::milliseconds ParseDuration(const Node& node) {
  static const std::map<std::string, double> units = {{"ms", 1},   {"", 1e3},     {"s", 1e3},
                                                      {"m", 60e3}, {"h", 3600e3}, {"d", 86'400e3}};
  constexpr double kLongest = 100 * 365 * 86'400e3;
  const auto parts = SplitAmount(node.Text());
  const auto unit = parts ? units.find(parts->second) : units.end();
  if (!parts || unit == units.end() || parts->first * unit->second > kLongest) {
    node.Refuse(Excerpt(node.Text()) + " is not a duration", "write 500ms, 30s, 10m, 2h or 1d");
  }
  return std::chrono::milliseconds(std::llround(parts->first * unit->second));
}

int64_t ParseSize(const Node& node) {
  static const std::map<std::string, int64_t> units = {
      {"", 1},           {"kb", 1000}, {"mb", 1'000'000}, {"gb", 1'000'000'000}, {"kib", 1U << 10U}, {"mib", 1U << 20U},
      {"gib", 1U << 30U}};
  const std::string text = node.Text();
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const int64_t amount = ParseWhole(text.substr(0, digits)).value_or(0);
  const auto unit = units.find(AsciiLower(Trim(std::string_view(text).substr(digits))));
  if (amount == 0 || unit == units.end() || amount > INT64_MAX / unit->second) {
    node.Refuse(Excerpt(text) + " is not a size", "write 500KB, 128MiB or 1GB");
  }
  return amount * unit->second;
}

}  // namespace lade::config

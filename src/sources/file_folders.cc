#include "sources/file_folders.h"

#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/arrow_status.h"
#include "base/text.h"
#include "io/file_tree.h"
#include "io/store/spelling.h"
#include "shape/fitting/array_builders.h"
#include "shape/fitting/converter.h"

namespace lade {
namespace {

constexpr std::string_view kHiveNull = "__HIVE_DEFAULT_PARTITION__";

bool IsSameName(std::string_view a, std::string_view b) { return a == b || FoldName(a) == FoldName(b); }

// A quarantined record must hold these too, or its replay would lose them.
std::string WithMembers(std::string object, const std::string& members) {
  const size_t end = object.rfind('}');
  if (!object.starts_with('{') || end == std::string::npos) return object;
  const bool is_empty = Trim(std::string_view(object).substr(1, end - 1)).empty();
  return object.insert(end, members, is_empty ? 1 : 0);
}

}  // namespace

FolderColumns::FolderColumns(const SourceSpec& spec, const Listing& files) : spec_(spec) {
  const auto has = [&](const std::string& name) {
    return std::ranges::any_of(columns_, [&](const std::string& column) { return IsSameName(column, name); });
  };
  for (const ListedFile& file : files.Each()) {
    for (const FolderValue& value : TextsOf(file)) {
      if (!has(value.column)) columns_.push_back(value.column);
    }
  }
  // With several paths, the name may be meant for another.
  if (!spec.tree || files.empty() || spec.paths.size() > 1) return;
  for (const DeclaredType& declared : spec.tree->hive_types) {
    if (has(declared.column.text)) continue;
    throw UsageError(declared.column.place, fmt::format("no folder is named {}=...", declared.column.text),
                     columns_.empty() ? "name the folder that holds the tree, or set `hive: true`"
                                      : Suggest(declared.column.text, columns_));
  }
}

FolderValues FolderColumns::TextsOf(const ListedFile& file) const {
  if (!spec_.tree || spec_.tree->hive == false) return {};
  std::vector<std::string> folders = Split(spec_.tree->hive == true ? file.name : file.key, '/');
  if (!folders.empty()) folders.pop_back();
  FolderValues values;
  for (const std::string& folder : folders) {
    const size_t equals = folder.find('=');
    if (equals == 0 || equals == std::string::npos) continue;
    const std::string written = folder.substr(equals + 1);
    const FolderValue value{store::DecodePercents(folder.substr(0, equals)),
                            written == kHiveNull ? std::nullopt : std::optional(store::DecodePercents(written))};
    if (!IsUtf8(value.column) || !IsUtf8(value.text.value_or(""))) {
      throw Error(file.name, fmt::format("the folder {} spells no UTF-8 text", Excerpt(folder)),
                  "rename it, or set `hive: false` on the source");
    }
    if (std::ranges::any_of(values, [&](const FolderValue& other) { return IsSameName(other.column, value.column); })) {
      throw Error(file.name, fmt::format("two of its folders give the column {}", value.column),
                  "name a folder below the first, or set `hive: false` on the source");
    }
    values.push_back(value);
  }
  return values;
}

TypedArray FolderColumns::Typed(const FolderValue& value, const ListedFile& file) const {
  const std::vector<DeclaredType>& types = spec_.tree->hive_types;
  const auto declared =
      std::ranges::find_if(types, [&](const DeclaredType& type) { return IsSameName(type.column.text, value.column); });
  if (!value.text) return AllNull(declared == types.end() ? Type::Of(Kind::kText) : declared->type, 1);
  if (declared == types.end()) return RepeatString(*value.text, 1);

  const ColumnPlan plan{.column = {.name = value.column, .type = declared->type}, .cannot_widen = "hiveTypes says so"};
  const FitRules rules{.target = {.name = "a folder's name", .timestamp_digits = kNanosecondDigits},
                       .spelling = {.time_zone = spec_.spelling.time_zone},
                       .is_final = true};
  std::vector<Misfit> misfits;
  TypedArray typed = ConvertColumn({.cells = {Cell::Of(CellKind::kText, *value.text)}}, plan, rules, misfits);
  if (!misfits.empty()) throw Error(file.name, misfits[0].reason, "change hiveTypes, or rename the folder");
  return typed;
}

FolderValues FolderColumns::ValuesFor(const ListedFile& file) const {
  const FolderValues given = TextsOf(file);
  FolderValues values;
  for (const std::string& column : columns_) {
    const auto found = std::ranges::find_if(given, [&](const FolderValue& v) { return IsSameName(v.column, column); });
    FolderValue& value = values.emplace_back(column, found == given.end() ? std::nullopt : found->text);
    value.value = Typed(value, file);
  }
  return values;
}

void AddFolderColumns(const FolderValues& values, const Selection& selection, RecordBlock& block) {
  std::vector<BlockColumn>& columns = block.tables[0].columns;
  std::string members;
  for (const FolderValue& value : values) {
    const Path path = {value.column};
    const Use use = selection.Of(path, Shape::kScalar);
    const auto is_it = [&](const BlockColumn& own) { return own.path.size() == 1 && IsSameName(own.path[0], path[0]); };
    if (use == Use::kSkip || std::ranges::any_of(columns, is_it)) continue;
    const auto rows = static_cast<int64_t>(block.records());
    const auto array = Unwrap(arrow::MakeArrayFromScalar(*Unwrap(value.value.array->GetScalar(0)), rows));
    columns.push_back(
        {.path = path, .origin = path, .typed = {value.value.type, array}, .hidden = use == Use::kHidden});
    if (use == Use::kHidden || !value.text) continue;
    AppendJsonString(value.column, members += ',');
    AppendJsonString(*value.text, members += ':');
  }
  if (members.empty() || !block.raw) return;
  block.raw = [own = std::move(block.raw), members](const RecordBlock& whole, size_t record) {
    return WithMembers(own(whole, record), members);
  };
}

}  // namespace lade

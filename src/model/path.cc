#include "model/path.h"

#include <algorithm>

#include "base/text.h"

namespace lade {
namespace {

std::string JoinKeys(PathView path, std::string_view separator) {
  std::string joined;
  bool first = true;
  for (const std::string& step : path) {
    if (step == kItem) continue;
    joined.append(first ? "" : separator).append(step);
    first = false;
  }
  return joined;
}

}  // namespace

Path Extend(Path path, std::string_view step) {
  path.emplace_back(step);
  return path;
}

Path TableOf(PathView path) {
  while (!path.empty() && path.back() != kItem) path = path.first(path.size() - 1);
  return {path.begin(), path.end()};
}

Path ParentOf(PathView table) { return TableOf(table.first(table.size() - 1)); }

std::string Dotted(PathView path) { return JoinKeys(path, "."); }

std::string Display(PathView path) {
  std::string text;
  for (const std::string& step : path) text += step == kItem ? "[]" : (text.empty() ? "" : ".") + step;
  return text;
}

std::string ColumnNameFor(PathView path) {
  const PathView own = path.subspan(TableOf(path).size());
  return own.empty() ? "value" : JoinKeys(own, "__");
}

std::string TableSuffixFor(PathView table) {
  const Path parent = ParentOf(table);
  return (parent.empty() ? "" : TableSuffixFor(parent) + "__") + ColumnNameFor(table.first(table.size() - 1));
}

bool NamesPath(std::string_view name, PathView path) {
  const std::string folded = FoldName(name);
  return folded == FoldName(Dotted(path)) || (path.size() > 1 && folded == FoldName(JoinKeys(path, "__")));
}

bool MatchesPath(std::string_view pattern, PathView path) {
  if (!IsGlob(pattern)) return NamesPath(pattern, path);
  const std::string folded = FoldName(pattern);
  return GlobMatches(folded, FoldName(Dotted(path))) || GlobMatches(folded, FoldName(JoinKeys(path, "__")));
}

}  // namespace lade

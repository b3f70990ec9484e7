#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lade {

// Where a value sits in a record: keys from the top down, with kItem wherever the path enters a list.
// A path that ends in kItem names both a child table and the column that holds its scalar items.
using Path = std::vector<std::string>;
using PathView = std::span<const std::string>;

// Not valid UTF-8, so no key can be mistaken for it.
inline constexpr std::string_view kItem = "\xFF";

Path Extend(Path path, std::string_view step);

// The path of the table that holds the value at `path`: everything up to its last kItem.
Path TableOf(PathView path);
// For a child table's path, that of the table above it.
Path ParentOf(PathView table);

// "line_items.price", as users write it in rules.
std::string Dotted(PathView path);
// "line_items[].price", for messages and history.
std::string Display(PathView path);
// "address__city": the steps after the last list, or "value" if there are none.
std::string ColumnNameFor(PathView path);
// "line_items__discounts": what follows the root table's name.
std::string TableSuffixFor(PathView table);

// Whether a name in a rule, dotted or with double underscores, means this path. Case does not matter.
bool NamesPath(std::string_view name, PathView path);
// The same, for a name that may be a glob.
bool MatchesPath(std::string_view pattern, PathView path);

}  // namespace lade

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/arena.h"
#include "model/cell.h"
#include "model/type.h"

// The two spellings of a list: JSON's, and that of an SQL array, as in {1,"a b",NULL}.
namespace lade {

struct ListItem {
  std::string_view spelled;  // Its part of the list's text, quotes included.
  Cell value;
};

// The items, at any depth and less the nulls. Nothing if the text has neither spelling. Whether an array's braces are
// in order is left to the target.
std::optional<std::vector<ListItem>> ReadList(std::string_view text, Arena& arena);

// A JSON list as an array of this kind; any other text as it is. Each member of the list is one item of an array of
// JSON.
std::string ListAsArray(std::string_view text, Kind items);
// An array of this kind, as Postgres prints one that counts from 1.
std::string ArrayAsList(std::string_view array, Kind items);

}  // namespace lade

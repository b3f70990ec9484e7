#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/arena.h"
#include "model/cell.h"

namespace lade {

struct ListItem {
  std::string_view spelled;  // Its part of the list's text, quotes included.
  Cell value;
};

// The items, at any depth and less the nulls, of a JSON list or of an array as SQL writes one: {1,"a b",NULL}.
// Nothing if the text is neither. Whether an array's braces are in order is left to the target.
std::optional<std::vector<ListItem>> ReadList(std::string_view text, Arena& arena);

}  // namespace lade

#include "shape/values/list.h"

#include <nlohmann/json.hpp>

#include <string>

#include "base/text.h"
#include "formats/json/splitter.h"

namespace lade {
namespace {

Cell JsonItem(std::string_view spelled, Arena& arena) {
  switch (spelled[0]) {
    case '"': return Cell::Of(CellKind::kString, arena.Keep(nlohmann::json::parse(spelled).get<std::string>()));
    case '{': return Cell::Of(CellKind::kJson, spelled);
    case 't':
    case 'f': return Cell::Of(CellKind::kBoolean, spelled);
    default: return Cell::Of(CellKind::kNumber, spelled);
  }
}

std::vector<ListItem> JsonItems(std::string_view text, Arena& arena) {
  std::vector<ListItem> items;
  for (size_t at = 0; (at = text.find_first_not_of("[], \t\r\n", at)) != std::string_view::npos;) {
    const std::string_view spelled = text.substr(at, ValueLength(text.substr(at)).value_or(text.size()));
    if (spelled != "null") items.push_back({spelled, JsonItem(spelled, arena)});
    at += spelled.size();
  }
  return items;
}

// It ends before a comma or a brace, less the spaces there. Quotes and backslashes make those its own.
ListItem ArrayItem(std::string_view text, Arena& arena) {
  std::string value;
  size_t spelled_size = 0;
  size_t value_size = 0;
  bool is_quoted = false;
  for (size_t i = 0; i < text.size() && (is_quoted || (text[i] != ',' && text[i] != '}')); ++i) {
    const bool counts = is_quoted || !IsSpace(text[i]);
    if (text[i] == '"') {
      is_quoted = !is_quoted;
    } else {
      if (text[i] == '\\' && i + 1 < text.size()) ++i;
      value += text[i];
    }
    if (!counts) continue;
    spelled_size = i + 1;
    value_size = value.size();
  }
  value.resize(value_size);
  return {text.substr(0, spelled_size), Cell::Of(CellKind::kString, arena.Keep(value))};
}

std::vector<ListItem> ArrayItems(std::string_view text, Arena& arena) {
  std::vector<ListItem> items;
  for (size_t at = 0; (at = text.find_first_not_of("{}, \t\r\n", at)) != std::string_view::npos;) {
    const ListItem item = ArrayItem(text.substr(at), arena);
    if (!EqualsIgnoringAsciiCase(item.spelled, "null")) items.push_back(item);
    at += item.spelled.size();
  }
  return items;
}

}  // namespace

std::optional<std::vector<ListItem>> ReadList(std::string_view text, Arena& arena) {
  if (text.starts_with('[') && nlohmann::json::accept(text)) return JsonItems(text, arena);
  // An array that does not count from 1 starts with its bounds: [0:1]={7,8}.
  const size_t bounds_end = text.starts_with('[') ? text.find("]=") : std::string_view::npos;
  const std::string_view array = Trim(bounds_end == std::string_view::npos ? text : text.substr(bounds_end + 2));
  if (!array.starts_with('{') || !array.ends_with('}')) return std::nullopt;
  return ArrayItems(array, arena);
}

}  // namespace lade

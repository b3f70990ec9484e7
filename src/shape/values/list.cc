#include "shape/values/list.h"

#include <nlohmann/json.hpp>

#include <memory>

#include "base/text.h"
#include "formats/json/splitter.h"
#include "model/value_text.h"

namespace lade {
namespace {

Cell JsonItem(std::string_view spelled, Arena& arena) {
  switch (spelled[0]) {
    case '"': return Cell::Of(CellKind::kString, arena.Keep(nlohmann::json::parse(spelled).get<std::string>()));
    case '[':
    case '{': return Cell::Of(CellKind::kJson, spelled);
    case 't':
    case 'f': return Cell::Of(CellKind::kBoolean, spelled);
    default: return Cell::Of(CellKind::kNumber, spelled);
  }
}

// The parser would take a NUL for the end of the text.
bool IsJsonList(std::string_view text) {
  return text.starts_with('[') && text.find('\0') == std::string_view::npos && nlohmann::json::accept(text);
}

std::vector<ListItem> JsonItems(std::string_view text, Arena& arena, bool lists_are_items = false) {
  const std::string_view marks = lists_are_items ? "], \t\r\n" : "[], \t\r\n";
  std::vector<ListItem> items;
  for (size_t at = 1; (at = text.find_first_not_of(marks, at)) != std::string_view::npos;) {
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

// Between the items, the two spellings differ only in their brackets, and in the case of a null.
template <typename AppendItem>
std::string Translated(std::string_view text, const std::vector<ListItem>& items, const AppendItem& append_item) {
  std::string out;
  const char* rest = std::to_address(text.begin());
  const auto copy_until = [&](const char* end) {
    for (const char c : AsciiLower({rest, end})) {
      const size_t bracket = std::string_view("[]{}").find(c);
      out += bracket == std::string_view::npos ? c : std::string_view("{}[]")[bracket];
    }
  };
  for (const ListItem& item : items) {
    copy_until(std::to_address(item.spelled.begin()));
    append_item(item, out);
    rest = std::to_address(item.spelled.end());
  }
  copy_until(std::to_address(text.end()));
  return out;
}

}  // namespace

std::optional<std::vector<ListItem>> ReadList(std::string_view text, Arena& arena) {
  if (IsJsonList(text)) return JsonItems(text, arena);
  // An array that does not count from 1 starts with its bounds: [0:1]={7,8}.
  const size_t bounds_end = text.starts_with('[') ? text.find("]=") : std::string_view::npos;
  const std::string_view array = Trim(bounds_end == std::string_view::npos ? text : text.substr(bounds_end + 2));
  if (!array.starts_with('{') || !array.ends_with('}')) return std::nullopt;
  return ArrayItems(array, arena);
}

std::string ListAsArray(std::string_view text, Kind items) {
  if (!IsJsonList(text)) return std::string(text);
  Arena arena;
  const bool is_json = items == Kind::kJson;
  return Translated(text, JsonItems(text, arena, is_json), [&](const ListItem& item, std::string& array) {
    array += '"';
    for (const char c : is_json ? item.spelled : item.value.text()) {
      if (c == '"' || c == '\\') array += '\\';
      array += c;
    }
    array += '"';
  });
}

std::string ArrayAsList(std::string_view array, Kind items) {
  Arena arena;
  return Translated(array, ArrayItems(array, arena), [&](const ListItem& item, std::string& json) {
    const std::string_view text = item.value.text();
    if (items == Kind::kBoolean) {
      json += text == "t" ? "true" : "false";
    } else if (items == Kind::kJson) {
      json += text;
    } else {
      AppendJson(Cell::Of(Type::Of(items).IsNumber() ? CellKind::kNumber : CellKind::kString, text), json);
    }
  });
}

}  // namespace lade

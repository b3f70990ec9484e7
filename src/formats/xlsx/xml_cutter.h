#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/xlsx/xml_input.h"

namespace lade::xlsx {

// Where a long list is in its document.
struct XmlList {
  std::vector<std::string_view> parents;  // From the root down.
  std::string_view item;
};

// Cuts a list into stretches of items, each dressed as a document of its own so that any thread can parse it.
//
// The cuts are guesses, made without parsing: what looks like an item's end may be inside a comment. But a stretch that
// starts between items is well-formed only if it also ends between them. So stretches are accepted in order, each once
// it has been parsed, and the document is streamed from the first that is not.
class XmlCutter {
 public:
  XmlCutter(ZipPart part, XmlList list, size_t stretch_bytes);

  // Nothing once the end is near, or no item's end is.
  std::optional<XmlInput> Cut();
  // The oldest stretch that is not yet accepted.
  void Accept();
  // The document without the items that were accepted. Call it once, and last.
  XmlInput Rest();

 private:
  bool ReadMore();
  void SpellTags();

  ZipPart part_;
  XmlList list_;
  size_t stretch_bytes_;
  std::string opening_;  // What a document needs before a stretch, unless that is the first.
  std::string closing_;
  std::string item_end_;
  bool has_accepted_ = false;
  bool is_over_ = false;
  std::deque<std::string> unaccepted_;
  std::string uncut_;
};

}  // namespace lade::xlsx

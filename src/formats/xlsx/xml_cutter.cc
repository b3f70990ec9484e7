#include "formats/xlsx/xml_cutter.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace lade::xlsx {
namespace {

// Enough for a row with every column. It keeps a stretch well within the limits of any parser.
constexpr size_t kMostUncutBytes = size_t{4} << 20U;
constexpr size_t kNowhere = std::string_view::npos;

// Up to the end of the XML declaration, which names the encoding.
std::string_view Declaration(std::string_view start) {
  const size_t open = start.find("<?");
  const size_t close = start.find("?>");
  return open == start.find('<') && open < close && close != kNowhere ? start.substr(0, close + 2) : "";
}

// That of the first tag, with its colon.
std::string_view Prefix(std::string_view xml) {
  xml.remove_prefix(std::min(xml.find('<'), xml.size()));
  const size_t colon = xml.substr(0, xml.find_first_of("> \t\r\n")).find(':');
  return colon == kNowhere ? "" : xml.substr(1, colon);
}

}  // namespace

XmlCutter::XmlCutter(ZipPart part, XmlList list, size_t stretch_bytes)
    : part_(std::move(part)), list_(std::move(list)), stretch_bytes_(stretch_bytes) {}

std::optional<XmlInput> XmlCutter::Cut() {
  while (ReadMore()) {
    const bool is_first = !has_accepted_ && unaccepted_.empty();
    if (is_first) SpellTags();
    const size_t last = uncut_.rfind(item_end_);
    if (last == kNowhere) continue;
    std::string after = uncut_.substr(last + item_end_.size());
    uncut_.resize(last + item_end_.size());
    const std::string& stretch = unaccepted_.emplace_back(std::exchange(uncut_, std::move(after)));
    return XmlInput(part_.name(), fmt::format("{}{}{}", is_first ? "" : opening_, stretch, closing_));
  }
  return std::nullopt;
}

void XmlCutter::Accept() {
  has_accepted_ = true;
  unaccepted_.pop_front();
}

XmlInput XmlCutter::Rest() {
  std::string start = has_accepted_ ? opening_ : "";
  for (const std::string& stretch : std::exchange(unaccepted_, {})) start += stretch;
  start += std::exchange(uncut_, {});
  return XmlInput(std::move(part_), std::move(start));
}

// At least doubles what is held, so that a long item is not searched over and over.
bool XmlCutter::ReadMore() {
  size_t size = uncut_.size();
  if (is_over_ || size >= kMostUncutBytes) return false;
  uncut_.resize(size + std::max(size, stretch_bytes_));
  while (!is_over_ && size < uncut_.size()) {
    const size_t count = part_.Read(std::span(uncut_).subspan(size));
    is_over_ = count == 0;
    size += count;
  }
  uncut_.resize(size);
  return !is_over_;
}

// Writers give these elements the root's prefix. If one does not, no stretch of its list is well-formed.
void XmlCutter::SpellTags() {
  opening_ = Declaration(uncut_);
  const std::string_view prefix = Prefix(std::string_view(uncut_).substr(opening_.size()));
  closing_.clear();
  for (const std::string_view name : list_.parents) {
    opening_ += fmt::format("<{}{}>", prefix, name);
    closing_.insert(0, fmt::format("</{}{}>", prefix, name));
  }
  item_end_ = fmt::format("</{}{}>", prefix, list_.item);
}

}  // namespace lade::xlsx

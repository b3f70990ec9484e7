#pragma once

#include <deque>
#include <functional>
#include <future>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/ordered_map.h"
#include "formats/xlsx/xml_cutter.h"

namespace lade::xlsx {

// Parses the stretches of a list on every core, for as long as each can stand alone. The caller streams the rest, which
// has at least the document's end. So a mistake is always reported by the stream, which knows its place.
template <typename Parsed>
class ParsedStretches {
 public:
  // It refuses a stretch by giving nothing, or with an Error.
  using Parse = std::function<std::optional<Parsed>(XmlInput)>;

  ParsedStretches(XmlCutter cutter, Parse parse) : cutter_(std::move(cutter)), parse_(std::move(parse)) {}

  // Offers the next stretch to `take`. False if there is none, or if either function refuses it; then call Rest().
  bool Offer(const std::function<bool(Parsed&)>& take) {
    while (parsing_.size() < most_ahead_) {
      std::optional<XmlInput> stretch = cutter_.Cut();
      if (!stretch) break;
      parsing_.push_back(std::async(std::launch::async, TryParse, std::cref(parse_), std::move(*stretch)));
    }
    if (parsing_.empty()) return false;
    std::optional<Parsed> parsed = parsing_.front().get();
    parsing_.pop_front();
    if (!parsed || !take(*parsed)) return false;
    cutter_.Accept();
    return true;
  }

  XmlInput Rest() {
    parsing_.clear();
    return cutter_.Rest();
  }

 private:
  static std::optional<Parsed> TryParse(const Parse& parse, XmlInput stretch) try {
    return parse(std::move(stretch));
  } catch (const Error&) {
    return std::nullopt;
  }

  XmlCutter cutter_;
  Parse parse_;
  size_t most_ahead_ = 2 * UsableCores();
  std::deque<std::future<std::optional<Parsed>>> parsing_;  // Last, so that they end before the rest goes.
};

}  // namespace lade::xlsx

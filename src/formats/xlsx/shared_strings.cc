#include "formats/xlsx/shared_strings.h"

#include <functional>
#include <vector>

#include "base/limits.h"
#include "formats/xlsx/parsed_stretches.h"
#include "formats/xlsx/rich_text.h"
#include "formats/xlsx/xml_parser.h"

namespace lade::xlsx {
namespace {

constexpr XmlLimit kStringLimit = {kMaxRecordBytes, "a string"};
constexpr XmlLimit kGapLimit = {size_t{16} << 20U, "the XML between strings"};

bool IsItem(const XmlElement& element) { return element.depth == 2 && element.name == "si"; }

class StringsParser final : public XmlHandler {
 public:
  StringsParser(XmlInput input, std::function<void(std::string_view)> add)
      : add_(std::move(add)), xml_(std::move(input), "sst", *this, kGapLimit) {}

  void Run() { xml_.Run(); }

  void OnStart(const XmlElement& element) override {
    if (IsItem(element)) {
      in_item_ = true;
      item_.Clear();
      xml_.Limit(kStringLimit);
    } else if (in_item_) {
      item_.OnStart(element);
    }
  }

  void OnEnd(const XmlElement& element) override {
    if (IsItem(element)) {
      in_item_ = false;
      add_(item_.text());
      xml_.Limit(kGapLimit);
    } else if (in_item_) {
      item_.OnEnd(element);
    }
  }

  void OnText(std::string_view text) override { item_.OnText(text); }

 private:
  std::function<void(std::string_view)> add_;
  XmlParser xml_;
  RichText item_;
  bool in_item_ = false;
};

using Strings = std::vector<std::string>;

Strings ParseStrings(XmlInput input) {
  Strings strings;
  StringsParser(std::move(input), [&](std::string_view text) { strings.emplace_back(text); }).Run();
  return strings;
}

}  // namespace

SharedStrings::SharedStrings(ZipPart part, size_t stretch_bytes) {
  ParsedStretches<Strings> stretches(XmlCutter(std::move(part), {{"sst"}, "si"}, stretch_bytes), ParseStrings);
  const auto take = [this](const Strings& strings) {
    for (const std::string& text : strings) Add(text);
    return true;
  };
  while (stretches.Offer(take)) {
  }
  StringsParser(stretches.Rest(), [this](std::string_view text) { Add(text); }).Run();
  text_.Finish();
  ends_.Finish();
}

void SharedStrings::Add(std::string_view text) {
  text_.Append(text);
  const uint64_t end = text_.size();
  ends_.Append({reinterpret_cast<const char*>(&end), sizeof(end)});
}

uint64_t SharedStrings::Reader::EndOf(uint64_t index) {
  uint64_t end = 0;
  ends_.Read(index * sizeof(end), sizeof(end), reinterpret_cast<char*>(&end));
  return end;
}

void SharedStrings::Reader::Get(uint64_t index, std::string& out) {
  const uint64_t start = index == 0 ? 0 : EndOf(index - 1);
  out.resize(EndOf(index) - start);
  text_.Read(start, out.size(), out.data());
}

}  // namespace lade::xlsx

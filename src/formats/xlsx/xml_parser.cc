#include "formats/xlsx/xml_parser.h"

#include <fmt/format.h>

#include "base/interrupt.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/xlsx/damage.h"

namespace lade::xlsx {
namespace {

constexpr int kChunkBytes = 64 << 10;
constexpr XmlLimit kDescriptionLimit = {size_t{64} << 20U, "the part"};

// One pass over the name, because this runs several times for each cell.
std::string_view LocalName(const char* name) {
  const char* end = name;
  for (; *end != '\0'; ++end) {
    if (*end == ':') name = end + 1;
  }
  return {name, end};
}

// AlternateContent offers a Choice for readers that know some extension, and a Fallback that the rest read in its
// place.
bool IsWrapper(std::string_view name) { return name == "AlternateContent" || name == "Fallback"; }

}  // namespace

std::optional<std::string_view> XmlElement::Attribute(std::string_view wanted) const {
  for (const char** pair = attributes; *pair != nullptr; pair += 2) {
    if (LocalName(pair[0]) == wanted && !std::string_view(pair[0]).starts_with("xmlns:")) return pair[1];
  }
  return std::nullopt;
}

// An exception must not unwind through expat, which may also report a few more events after being stopped.
template <auto kMethod, typename... Arguments>
void XmlParser::Dispatch(void* self, Arguments... arguments) {
  auto& parser = *static_cast<XmlParser*>(self);
  if (parser.failure_) return;
  try {
    (parser.*kMethod)(arguments...);
  } catch (...) {
    parser.failure_ = std::current_exception();
    XML_StopParser(parser.parser_.get(), XML_FALSE);
  }
}

XmlParser::XmlParser(XmlInput input, std::string_view root, XmlHandler& handler, const XmlLimit& limit)
    : input_(std::move(input)), root_(root), handler_(handler), limit_(limit) {
  memory_.ChargeOnThisThread();
  parser_.reset(XML_ParserCreate_MM(nullptr, XmlMemory::Suite(), nullptr));
  if (!parser_) throw std::bad_alloc();
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(parser_.get(), Dispatch<&XmlParser::Start>, Dispatch<&XmlParser::End>);
  XML_SetCharacterDataHandler(parser_.get(), Dispatch<&XmlParser::Text>);
  XML_SetStartDoctypeDeclHandler(parser_.get(), Dispatch<&XmlParser::Doctype>);
}

bool XmlParser::Run() {
  memory_.ChargeOnThisThread();
  while (true) {
    ThrowIfInterrupted();
    XML_ParsingStatus status;
    XML_GetParsingStatus(parser_.get(), &status);
    if (status.parsing == XML_FINISHED) return false;
    const XML_Status result = status.parsing == XML_SUSPENDED ? XML_ResumeParser(parser_.get()) : Feed();
    if (result == XML_STATUS_ERROR) Fail();
    if (result == XML_STATUS_SUSPENDED) return true;
  }
}

void XmlParser::Pause() { XML_StopParser(parser_.get(), XML_TRUE); }

void XmlParser::Limit(const XmlLimit& limit) {
  limit_ = limit;
  bytes_under_limit_ = 0;
}

XML_Status XmlParser::Feed() {
  if (bytes_under_limit_ > limit_.bytes) {
    throw Error(
        {},
        fmt::format("{} is larger than the limit of {} MiB, in {}", limit_.stretch, limit_.bytes >> 20U, input_.name()),
        kSaveAgain);
  }
  auto* buffer = static_cast<char*>(XML_GetBuffer(parser_.get(), kChunkBytes));
  if (buffer == nullptr) return XML_STATUS_ERROR;
  const size_t size = input_.Read({buffer, kChunkBytes});
  bytes_under_limit_ += size;
  return XML_ParseBuffer(parser_.get(), static_cast<int>(size), size == 0 ? XML_TRUE : XML_FALSE);
}

void XmlParser::Fail() const {
  if (failure_) std::rethrow_exception(failure_);
  const XML_Error code = XML_GetErrorCode(parser_.get());
  if (code == XML_ERROR_NO_MEMORY) {
    throw Damaged(fmt::format("{} has an XML token too long, or too many distinct names, to parse in {} MiB",
                              input_.name(), XmlMemory::kMaxBytes >> 20U));
  }
  throw Damaged(fmt::format("the XML of {} is cut off or corrupt ({})", input_.name(), XML_ErrorString(code)));
}

void XmlParser::Start(const char* name, const char** attributes) {
  if (++nesting_ > kMaxNesting) {
    throw Damaged(fmt::format("{} is nested past the limit of {} levels", input_.name(), kMaxNesting));
  }
  const std::string_view local = LocalName(name);
  if (nesting_ == 1 && local != root_) {
    throw Error(
        {}, fmt::format("not an .xlsx workbook: {} holds {} in place of \"{}\"", input_.name(), Excerpt(local), root_),
        kSaveAgain);
  }
  if (skipped_from_ == 0 && local == "Choice") skipped_from_ = nesting_;
  if (skipped_from_ == 0 && !IsWrapper(local)) handler_.OnStart({local, ++depth_, attributes});
}

void XmlParser::End(const char* name) {
  const std::string_view local = LocalName(name);
  if (skipped_from_ == 0 && !IsWrapper(local)) handler_.OnEnd({local, depth_--, nullptr});
  if (skipped_from_ == nesting_) skipped_from_ = 0;
  --nesting_;
}

void XmlParser::Text(const char* text, int size) {
  if (skipped_from_ == 0) handler_.OnText({text, static_cast<size_t>(size)});
}

// Without a DTD there are no entities to expand or fetch.
void XmlParser::Doctype(const char* /*name*/, const char* /*system_id*/, const char* /*public_id*/,
                        int /*has_subset*/) {
  throw Damaged(input_.name() + " declares a DTD, which .xlsx does not allow");
}

void ForEachElement(ZipPart part, std::string_view root, const std::function<void(const XmlElement&)>& visit) {
  struct Visitor : XmlHandler {
    std::function<void(const XmlElement&)> on_start;
    void OnStart(const XmlElement& element) override { on_start(element); }
  } visitor;
  visitor.on_start = visit;
  XmlParser(XmlInput(std::move(part)), root, visitor, kDescriptionLimit).Run();
}

}  // namespace lade::xlsx

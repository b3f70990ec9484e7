#pragma once

#include <expat.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "formats/xlsx/xml_input.h"
#include "formats/xlsx/xml_memory.h"

namespace lade::xlsx {

// Names lose their prefix: writers choose prefixes freely, and Strict OOXML differs only in what they stand for.
struct XmlElement {
  std::string_view name;
  int depth = 0;                      // The root's is 1.
  const char** attributes = nullptr;  // Only at the element's start.

  std::optional<std::string_view> Attribute(std::string_view wanted) const;
};

class XmlHandler {
 public:
  virtual ~XmlHandler() = default;
  virtual void OnStart(const XmlElement& element) = 0;
  virtual void OnEnd(const XmlElement& /*element*/) {}
  // One run of text may come in several pieces.
  virtual void OnText(std::string_view /*text*/) {}
};

// How much XML some stretch of a part may take.
struct XmlLimit {
  size_t bytes;
  const char* stretch;
};

// Streams one document to a handler, in bounded memory.
class XmlParser {
 public:
  XmlParser(XmlInput input, std::string_view root, XmlHandler& handler, const XmlLimit& limit);
  XmlParser(const XmlParser&) = delete;
  XmlParser& operator=(const XmlParser&) = delete;

  // Parses until the handler calls Pause (true) or the part ends (false). Not to be called again once it has thrown.
  bool Run();
  void Pause();
  // Replaces the limit, counting from here.
  void Limit(const XmlLimit& limit);

 private:
  template <auto kMethod, typename... Arguments>
  static void Dispatch(void* self, Arguments... arguments);
  void Start(const char* name, const char** attributes);
  void End(const char* name);
  void Text(const char* text, int size);
  void Doctype(const char* name, const char* system_id, const char* public_id, int has_subset);
  XML_Status Feed();
  [[noreturn]] void Fail() const;

  XmlInput input_;
  std::string_view root_;
  XmlHandler& handler_;
  XmlLimit limit_;
  size_t bytes_under_limit_ = 0;
  int nesting_ = 0;
  int depth_ = 0;         // The nesting that the handler sees.
  int skipped_from_ = 0;  // The nesting of the element being skipped, if any.
  std::exception_ptr failure_;
  XmlMemory memory_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{nullptr, XML_ParserFree};
};

// For the parts that describe the workbook, where all that matters is in attributes.
void ForEachElement(ZipPart part, std::string_view root, const std::function<void(const XmlElement&)>& visit);

}  // namespace lade::xlsx

#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "formats/xlsx/zip_archive.h"

namespace lade::xlsx {

// The bytes of a document: those that are in memory, then any that are still in the archive.
class XmlInput {
 public:
  XmlInput(std::string name, std::string start) : name_(std::move(name)), start_(std::move(start)) {}
  explicit XmlInput(ZipPart rest, std::string start = {})
      : name_(rest.name()), start_(std::move(start)), rest_(std::move(rest)) {}

  // Zero at the end.
  size_t Read(std::span<char> out) {
    const size_t size = start_.copy(out.data(), out.size(), given_);
    given_ += size;
    return size == 0 && rest_ ? rest_->Read(out) : size;
  }

  const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::string start_;
  size_t given_ = 0;
  std::optional<ZipPart> rest_;
};

}  // namespace lade::xlsx

#include "formats/xlsx/workbook.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <fmt/format.h>

#include <optional>

#include "base/arrow_status.h"
#include "base/text.h"
#include "formats/xlsx/damage.h"
#include "formats/xlsx/relationships.h"
#include "formats/xlsx/sheet_stretches.h"

namespace lade::xlsx {
namespace {

constexpr const char* kSaveAsXlsx = "open it in a spreadsheet and save it as .xlsx";

void CheckSignature(arrow::io::RandomAccessFile& file) {
  // An encrypted workbook is wrapped in the same OLE container as an .xls file.
  constexpr std::string_view kOle = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";
  const std::string start = Unwrap(file.ReadAt(0, std::ssize(kOle)))->ToString();
  if (start == kOle) {
    throw Error({}, "this is an old .xls workbook, or a password-protected one", "save it as .xlsx without a password");
  }
  if (start.empty()) throw Error({}, "the file is empty", kSaveAgain);
  if (!start.starts_with("PK")) throw Error({}, "not an .xlsx workbook: it is not a zip archive", kSaveAsXlsx);
}

std::string FindWorkbookPart(ZipArchive& archive) {
  if (archive.Has("mimetype") && archive.Has("content.xml")) {
    throw Error({}, "this is an OpenDocument file (.ods), which Lade does not read", kSaveAsXlsx);
  }
  const std::optional<std::string> part = Relationships(archive, "").PartOfType("officeDocument");
  if (!part) throw Error({}, "not an .xlsx workbook: the archive names no workbook part", kSaveAsXlsx);
  if (AsciiLower(*part).ends_with(".bin")) {
    throw Error({}, "this is a binary workbook (.xlsb), which Lade does not read", kSaveAsXlsx);
  }
  return *part;
}

class ZippedWorkbook final : public Workbook {
 public:
  ZippedWorkbook(std::shared_ptr<arrow::io::RandomAccessFile> file, std::string name, size_t stretch_bytes)
      : name_(std::move(name)),
        stretch_bytes_(stretch_bytes),
        archive_(std::move(file)),
        part_(FindWorkbookPart(archive_)),
        links_(archive_, part_) {
    ForEachElement(archive_.Open(part_), "workbook", [this](const XmlElement& element) {
      if (element.depth == 2 && element.name == "workbookPr") ReadDateSystem(element);
      if (element.depth == 3 && element.name == "sheet") AddSheet(element);
    });
  }

  const std::vector<SheetInfo>& sheets() const override { return sheets_; }

  std::unique_ptr<SheetReader> Read(size_t sheet) override {
    const std::string place = fmt::format("{}, sheet {}", name_, Excerpt(sheets_.at(sheet).name));
    try {
      if (!context_.strings) LoadContext();
      return ReadInStretches(archive_.Open(sheet_parts_[sheet]), context_, place, stretch_bytes_);
    } catch (const Error& error) {
      throw Placed(error, place);
    }
  }

 private:
  void ReadDateSystem(const XmlElement& properties) {
    const std::string_view flag = Trim(properties.Attribute("date1904").value_or(""));
    if (flag == "1" || EqualsIgnoringAsciiCase(flag, "true")) context_.date_system = DateSystem::k1904;
  }

  void AddSheet(const XmlElement& element) {
    SheetInfo sheet{std::string(element.Attribute("name").value_or("")),
                    element.Attribute("state").value_or("visible") != "visible"};
    DecodeEscapes(sheet.name);
    const std::string_view id = element.Attribute("id").value_or("");
    if (id.empty() && sheet.hidden) return;  // How Excel lists a macro module of a converted .xls file.
    const Relationship* link = links_.Find(id);
    if (link == nullptr) throw Damaged(fmt::format("the part for sheet {} is missing", Excerpt(sheet.name)));
    if (link->type != "worksheet") return;  // A chart, dialog or macro sheet.
    if (sheets_.size() == kMaxParts) throw Damaged(fmt::format("it lists more than {} sheets", Grouped(kMaxParts)));
    sheets_.push_back(std::move(sheet));
    sheet_parts_.push_back(link->part);
  }

  // Put off until a sheet is read, so that listing the sheets is quick.
  void LoadContext() {
    if (const auto styles = links_.PartOfType("styles")) context_.formats = ReadNumberFormats(archive_.Open(*styles));
    const std::optional<std::string> strings = links_.PartOfType("sharedStrings");
    context_.strings = strings ? std::make_unique<SharedStrings>(archive_.Open(*strings), stretch_bytes_)
                               : std::make_unique<SharedStrings>();
  }

  std::string name_;
  size_t stretch_bytes_;
  ZipArchive archive_;
  std::string part_;
  Relationships links_;
  std::vector<SheetInfo> sheets_;
  std::vector<std::string> sheet_parts_;
  CellContext context_;
};

}  // namespace
}  // namespace lade::xlsx

namespace lade {

std::unique_ptr<Workbook> Workbook::Open(std::shared_ptr<arrow::io::RandomAccessFile> file, const std::string& name,
                                         size_t stretch_bytes) {
  try {
    xlsx::CheckSignature(*file);
    return std::make_unique<xlsx::ZippedWorkbook>(std::move(file), name, stretch_bytes);
  } catch (const Error& error) {
    throw xlsx::Placed(error, name);
  }
}

}  // namespace lade

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <fmt/format.h>
#include <zip.h>

#include <array>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "formats/xlsx/workbook.h"
#include "support.h"

namespace {

constexpr auto kParts = std::to_array<const char*>({"_rels/.rels", "xl/_rels/workbook.xml.rels", "xl/workbook.xml",
                                                    "xl/styles.xml", "xl/sharedStrings.xml", "xl/sheet.xml"});

std::string Zip(const std::vector<std::string>& contents) {
  zip_source_t* memory = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(memory);
  zip_t* zip = zip_open_from_source(memory, ZIP_TRUNCATE, nullptr);
  for (size_t i = 0; i < std::min(kParts.size(), contents.size()); ++i) {
    const int64_t index =
        zip_file_add(zip, kParts[i], zip_source_buffer(zip, contents[i].data(), contents[i].size(), 0), 0);
    zip_set_file_compression(zip, static_cast<uint64_t>(index), ZIP_CM_STORE, 0);
  }
  lade::fuzz::Require(zip_close(zip) == 0, "the parts can be zipped");
  zip_stat_t stat;
  zip_source_stat(memory, &stat);
  std::string bytes(stat.size, '\0');
  zip_source_open(memory);
  zip_source_read(memory, bytes.data(), bytes.size());
  zip_source_close(memory);
  zip_source_free(memory);
  return bytes;
}

// The first sheet's cells, and then any error.
std::string Spelled(const std::string& zip, size_t stretch_bytes) {
  std::string out;
  try {
    const auto book = lade::Workbook::Open(std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(zip)),
                                           "fuzz.xlsx", stretch_bytes);
    if (book->sheets().empty()) return out;
    const auto sheet = book->Read(0);
    for (lade::SheetRow row; sheet->Next(row);) {
      out += fmt::format("\n{}", row.number);
      for (const lade::SheetCell& cell : row.cells) (out += static_cast<char>(cell.kind)) += cell.text;
    }
  } catch (const lade::Error& error) {
    out += error.what();
  }
  return out;
}

}  // namespace

// The input is a workbook. As a changed zip seldom passes its checksums, it may also be the text of the parts in the
// order above, with `~` between them.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text = lade::fuzz::AsText(data, size);
  const bool is_whole = text.empty() || text.starts_with("PK");
  const std::string zip = is_whole ? std::string(text) : Zip(lade::Split(text, '~'));
  lade::fuzz::ReadAndCheck("fuzz.xlsx", zip);
  // A damaged archive is left out, since reading ahead finds its damage sooner.
  lade::fuzz::Require(is_whole || Spelled(zip, 1 + (size % 64)) == Spelled(zip, size + 1),
                      "cutting a sheet changes nothing");
  return 0;
}

#pragma once

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <zip.h>

#include <map>
#include <string>
#include <vector>

#include "formats/xlsx/workbook.h"

// Workbooks made from the text of their parts, and read back as lines.
namespace lade::books {

using Parts = std::map<std::string, std::string>;
using Lines = std::vector<std::string>;

inline constexpr size_t kMiB = size_t{1} << 20U;
inline constexpr const char* kSheet = "xl/worksheets/sheet1.xml";

inline std::string Zip(const Parts& parts, int method = ZIP_CM_DEFLATE) {
  zip_source_t* memory = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(memory);
  zip_t* zip = zip_open_from_source(memory, ZIP_TRUNCATE, nullptr);
  for (const auto& [name, content] : parts) {
    const int64_t index = zip_file_add(zip, name.c_str(), zip_source_buffer(zip, content.data(), content.size(), 0), 0);
    zip_set_file_compression(zip, static_cast<uint64_t>(index), method, 6);
  }
  EXPECT_EQ(zip_close(zip), 0);
  zip_stat_t stat;
  zip_source_stat(memory, &stat);
  std::string bytes(stat.size, '\0');
  zip_source_open(memory);
  zip_source_read(memory, bytes.data(), bytes.size());
  zip_source_close(memory);
  zip_source_free(memory);
  return bytes;
}

inline std::string Repeat(std::string_view text, size_t times) {
  std::string result;
  for (size_t i = 0; i < times; ++i) result += text;
  return result;
}

inline std::string Link(std::string_view id, std::string_view type, std::string_view target) {
  return fmt::format(R"(<Relationship Id="{}" Target="{}" Type="{}/{}"/>)", id, target,
                     "http://schemas.openxmlformats.org/officeDocument/2006/relationships", type);
}

inline std::string Links(const std::string& links) { return "<Relationships>" + links + "</Relationships>"; }

inline Parts Book(const std::string& rows, const std::string& strings = "") {
  return {
      {"_rels/.rels", Links(Link("a", "officeDocument", "xl/workbook.xml"))},
      {"xl/_rels/workbook.xml.rels",
       Links(Link("a", "worksheet", "worksheets/sheet1.xml") + Link("b", "styles", "styles.xml") +
             Link("c", "sharedStrings", "sharedStrings.xml"))},
      {"xl/workbook.xml", R"(<workbook><sheets><sheet name="Data" r:id="a"/></sheets></workbook>)"},
      {"xl/styles.xml", "<styleSheet/>"},
      {"xl/sharedStrings.xml", "<sst>" + strings + "</sst>"},
      {kSheet, "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"},
  };
}

inline Parts With(Parts parts, const std::string& name, std::string content) {
  parts[name] = std::move(content);
  return parts;
}

inline std::shared_ptr<arrow::io::RandomAccessFile> AsFile(std::string bytes) {
  return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes)));
}

inline std::unique_ptr<Workbook> Open(std::string bytes) {
  return Workbook::Open(AsFile(std::move(bytes)), "book.xlsx");
}

inline std::string Describe(const SheetCell& cell) {
  switch (cell.kind) {
    case CellKind::kNull: return "null" + cell.text;
    case CellKind::kString: return "'" + cell.text + "'";
    case CellKind::kNumber: return cell.text;
    case CellKind::kBoolean: return "boolean " + cell.text;
    case CellKind::kTime: return "time " + cell.text;
    default: return "unexpected kind";
  }
}

inline Lines Rows(Workbook& workbook, size_t sheet = 0) {
  Lines lines;
  const std::unique_ptr<SheetReader> reader = workbook.Read(sheet);
  SheetRow row;
  while (reader->Next(row)) {
    lines.push_back(fmt::format("{}:", row.number));
    for (const SheetCell& cell : row.cells) lines.back() += " " + Describe(cell);
  }
  EXPECT_FALSE(reader->Next(row));
  return lines;
}

inline Lines Rows(const Parts& parts) { return Rows(*Open(Zip(parts))); }

}  // namespace lade::books

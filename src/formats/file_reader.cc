#include "formats/file_reader.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "formats/csv/csv_reader.h"
#include "formats/json/json_reader.h"
#include "formats/parquet/parquet_reader.h"
#include "formats/text_window.h"
#include "formats/xlsx/xlsx_reader.h"

namespace lade {
namespace {

std::filesystem::path WithoutCompression(std::string_view name) {
  std::filesystem::path path(name);
  const std::string ending = AsciiLower(path.extension().string());
  if (ending == ".gz" || ending == ".gzip" || ending == ".zst" || ending == ".zstd") path.replace_extension();
  return path;
}

std::optional<FileFormat> BinaryFormat(const InputFile& file) {
  const std::string head = file.Head(4);
  if (head == "PAR1" && FormatByName(file.name) != FileFormat::kCsv) return FileFormat::kParquet;
  // The second is an old or encrypted workbook, which the workbook reader explains.
  if (head == "PK\x03\x04" || head == "\xD0\xCF\x11\xE0") return FileFormat::kXlsx;
  if (head == "PAR1" && file.Head(5).back() == '\x15') return FileFormat::kParquet;
  return std::nullopt;
}

void RefuseIfNotRecords(const TextWindow& window) {
  const std::string_view head = window.text().substr(0, 4096);
  const auto controls = static_cast<size_t>(
      std::ranges::count_if(head, [](char c) { return static_cast<unsigned char>(c) < ' ' && !IsSpace(c); }));
  if (controls >= 8 && controls * 20 > head.size()) {
    throw Error(window.name(), "it is not text, Parquet or xlsx, nor text compressed with gzip or zstd",
                "unpack or convert it; if it is text, say so with --source-format");
  }
  const std::string start = AsciiLower(Trim(head).substr(0, 16));
  if (start.starts_with("<!doctype") || start.starts_with("<html") || start.starts_with("<?xml")) {
    throw Error(window.name(), "it is a web page or XML, not data that Lade reads",
                "download the data again, or export it as CSV, JSON, Parquet or xlsx");
  }
}

// Whether text starts as JSON does and a header such as `[id],name` does not.
bool StartsLikeJson(std::string_view text) {
  text = Trim(text);
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  const std::string_view next = Trim(text.substr(1));
  return next.empty() ||
         std::string_view(text[0] == '{' ? "\"}" : "{[]\"-0123456789").find(next[0]) != std::string_view::npos;
}

}  // namespace

std::optional<FileFormat> FormatByName(std::string_view name) {
  const std::string ending = AsciiLower(WithoutCompression(name).extension().string());
  if (ending == ".csv" || ending == ".tsv" || ending == ".psv" || ending == ".tab") return FileFormat::kCsv;
  if (ending == ".json") return FileFormat::kJson;
  if (ending == ".jsonl" || ending == ".ndjson") return FileFormat::kJsonLines;
  if (ending == ".parquet" || ending == ".pq") return FileFormat::kParquet;
  if (ending == ".xlsx" || ending == ".xlsm") return FileFormat::kXlsx;
  return std::nullopt;
}

std::string BareName(std::string_view path) {
  const std::filesystem::path name = WithoutCompression(path).stem();
  // As in part-0.snappy.parquet.
  const std::string codec = AsciiLower(name.extension().string());
  return (codec == ".snappy" ? name.stem() : WithoutCompression(name.string())).string();
}

std::unique_ptr<FilePieces> ReadFile(const InputFile& file, ReadContext& context) {
  const std::optional<FileFormat> given = context.settings.format;
  std::optional<FileFormat> format = given ? given : BinaryFormat(file);
  if (!format) format = FormatByName(file.name);
  if (format == FileFormat::kParquet) return ReadParquet(file, context);
  if (format == FileFormat::kXlsx) return ReadXlsx(file, context);

  auto window = std::make_unique<TextWindow>(file, context);
  if (!given && !context.settings.delimiter) {
    RefuseIfNotRecords(*window);
    if (format != FileFormat::kJsonLines && StartsLikeJson(window->text())) format = FileFormat::kJson;
  }
  if (format.value_or(FileFormat::kCsv) == FileFormat::kCsv) return ReadCsv(std::move(window), context);
  return ReadJson(std::move(window), format == FileFormat::kJsonLines, context);
}

std::optional<int64_t> TextBeforeGrowth(const InputFile& file, int64_t old_size, const FileSettings& settings) {
  if (BinaryFormat(file)) return std::nullopt;
  const Selection everything;
  Warnings unreported;
  ReadContext context{.settings = settings, .selection = everything, .warnings = unreported};
  InputFile old = file;
  old.size = old_size;
  char last = '\n';
  for (TextWindow window(old, context); !window.text().empty(); window.FillTo(TextWindow::kChunkBytes)) {
    last = window.text().back();
    old.text_already_loaded += std::ssize(window.text());
    window.Skip(window.text().size());
  }
  if (last == '\n' || last == '\r' || last == '}') return old.text_already_loaded;

  old.size = file.size;
  TextWindow window(old, context);
  window.SkipLoaded();
  window.FillTo(2);
  const size_t line_break = window.text().starts_with("\r\n") ? 2 : 1;
  if (!window.text().starts_with('\n') && !window.text().starts_with('\r')) return std::nullopt;
  return old.text_already_loaded + static_cast<int64_t>(line_break);
}

}  // namespace lade

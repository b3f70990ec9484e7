#include "formats/csv/csv_writer.h"

#include <arrow/array.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/text_writer.h"
#include "model/value_text.h"

namespace lade {
namespace {

class FieldQuoter {
 public:
  // Other common delimiters are quoted too, so that a reader that has to guess cannot take them for the real one.
  explicit FieldQuoter(char delimiter) {
    for (const unsigned char c : std::string("\"\r\n,;|\t") + delimiter) is_special_[c] = true;
  }

  // Quotes what `out` holds from `start` on, if need be.
  void Protect(std::string& out, size_t start) const {
    const std::string_view field = std::string_view(out).substr(start);
    // Readers trim spaces and drop a byte-order mark, and Postgres ends its input at a line of \.
    const bool is_plain = !field.empty() && field.front() != ' ' && field.back() != ' ' && field != "\\." &&
                          !field.starts_with("\xEF\xBB\xBF") &&
                          std::ranges::none_of(field, [this](unsigned char c) { return is_special_[c]; });
    if (!is_plain) out.replace(start, field.size(), Enclose(field, '"'));
  }

 private:
  std::array<bool, 256> is_special_{};
};

TextFrame CsvFrame(const WriteSettings& settings, const std::vector<OutputColumn>& columns) {
  if (!settings.header || columns.empty()) return {};
  const FieldQuoter quoter(settings.delimiter);
  std::string header;
  for (const OutputColumn& column : columns) {
    const size_t start = header.size();
    quoter.Protect(header += column.name, start);
    header += settings.delimiter;
  }
  header.back() = '\n';
  return {.start = header};
}

class CsvEncoder : public TextEncoder {
 public:
  CsvEncoder(const WriteSettings& settings, const std::vector<OutputColumn>& columns, int64_t most_held_bytes)
      : TextEncoder(settings.compression, most_held_bytes, columns, CsvFrame(settings, columns)),
        delimiter_(settings.delimiter),
        quoter_(settings.delimiter) {}

  std::string TypeName(const OutputColumn& /*column*/) const override { return "text"; }

 protected:
  void AppendRow(const std::vector<TypedArray>& columns, int64_t row, std::string& out) const override {
    for (const TypedArray& column : columns) {
      if (column.array->IsValid(row)) {
        const size_t start = out.size();
        AppendText(column, row, out);
        quoter_.Protect(out, start);
      }
      out += delimiter_;
    }
    out.back() = '\n';
  }

 private:
  char delimiter_;
  FieldQuoter quoter_;
};

}  // namespace

std::unique_ptr<Encoder> MakeCsvEncoder(const WriteSettings& settings, const std::vector<OutputColumn>& columns,
                                        int64_t most_held_bytes) {
  return std::make_unique<CsvEncoder>(settings, columns, most_held_bytes);
}

}  // namespace lade

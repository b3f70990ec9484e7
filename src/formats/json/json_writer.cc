#include "formats/json/json_writer.h"

#include <arrow/array.h>

#include <algorithm>

#include "base/text.h"
#include "formats/text_writer.h"
#include "model/value_text.h"

namespace lade {
namespace {

void AppendStringValue(const TypedArray& column, int64_t row, std::string& out) {
  const size_t start = (out += '"').size();
  AppendText(column, row, out);
  const std::string_view text = std::string_view(out).substr(start);
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; })) {
    const std::string unescaped(text);
    out.resize(start - 1);
    return AppendJsonString(unescaped, out);
  }
  const size_t space = column.type.IsMoment() ? text.find(' ') : std::string_view::npos;
  if (space != std::string_view::npos) out[start + space] = 'T';
  out += '"';
}

class JsonEncoder : public TextEncoder {
 public:
  JsonEncoder(const WriteSettings& settings, const std::vector<OutputColumn>& columns, int64_t most_held_bytes)
      : TextEncoder(settings.compression, most_held_bytes, columns,
                    settings.format == FileFormat::kJson ? TextFrame{"[\n", ",\n", "\n]\n"} : TextFrame{}),
        row_end_(settings.format == FileFormat::kJson ? "}" : "}\n") {
    for (const OutputColumn& column : columns) {
      std::string& key = keys_.emplace_back(keys_.empty() ? "{" : ",");
      AppendJsonString(column.name, key);
      key += ':';
    }
  }

  std::string TypeName(const OutputColumn& column) const override { return JsonTypeName(column.type); }

 protected:
  void AppendRow(const std::vector<TypedArray>& columns, int64_t row, std::string& out) const override {
    for (size_t i = 0; i < columns.size(); ++i) AppendJsonValue(columns[i], row, out += keys_[i]);
    out += row_end_;
  }

 private:
  std::vector<std::string> keys_;  // Each with what stands before and after it.
  std::string_view row_end_;
};

}  // namespace

void AppendJsonValue(const TypedArray& column, int64_t row, std::string& out) {
  const Kind kind = column.type.kind;
  if (column.array->IsNull(row)) {
    out += "null";
    return;
  }
  if (!column.type.IsNumber() && kind != Kind::kBoolean && kind != Kind::kJson) {
    return AppendStringValue(column, row, out);
  }
  const size_t start = out.size();
  AppendText(column, row, out);
  if (kind == Kind::kJson) {
    // In valid JSON a line break can only be white space.
    std::ranges::replace_if(std::span(out).subspan(start), [](char c) { return c == '\n' || c == '\r'; }, ' ');
  } else if (kind != Kind::kBoolean && !IsDigit(out.back())) {
    out.insert(start, 1, '"') += '"';  // JSON has no NaN and no infinity.
  } else if (column.type.IsFloating() && out.find_first_of(".e", start) == std::string::npos) {
    out += ".0";  // Or readers would take it for an integer, and lose the sign of a zero.
  }
}

std::string JsonTypeName(const Type& type) {
  if (type.IsNumber()) return "number";
  if (type.kind == Kind::kJson) return "any value";
  return type.kind == Kind::kBoolean ? "boolean" : "string";
}

std::unique_ptr<Encoder> MakeJsonEncoder(const WriteSettings& settings, const std::vector<OutputColumn>& columns,
                                         int64_t most_held_bytes) {
  return std::make_unique<JsonEncoder>(settings, columns, most_held_bytes);
}

}  // namespace lade

#pragma once

#include <string>
#include <vector>

#include "formats/file_writer.h"
#include "model/record_block.h"

namespace lade {

// What stands around the rows of a text file.
struct TextFrame {
  std::string start;
  std::string between;
  std::string end;
};

// Formats that spell row after row as text, which may be compressed.
class TextEncoder : public Encoder {
 public:
  std::unique_ptr<EncodedRows> Encode(const arrow::RecordBatch& rows) const final;
  std::unique_ptr<FileWriter> Open(ByteSink sink) const final;

 protected:
  TextEncoder(Compression compression, int64_t most_held_bytes, std::vector<OutputColumn> columns, TextFrame frame)
      : compression_(compression),
        most_held_bytes_(most_held_bytes),
        columns_(std::move(columns)),
        frame_(std::move(frame)) {}

  virtual void AppendRow(const std::vector<TypedArray>& columns, int64_t row, std::string& out) const = 0;

 private:
  Compression compression_;
  int64_t most_held_bytes_;
  std::vector<OutputColumn> columns_;
  TextFrame frame_;
};

}  // namespace lade

#include "formats/text_writer.h"

#include <arrow/record_batch.h>

#include <optional>
#include <utility>

#include "formats/deflate.h"
#include "formats/zstd_frame.h"

namespace lade {
namespace {

// For gzip the text is deflated already, which takes far longer than all else.
struct TextRows : EncodedRows {
  TextRows(std::string text, Compression compression)
      : content(compression == Compression::kGzip ? Deflate(text) : Deflated{std::move(text)}) {}

  Deflated content;
};

// A file is one gzip member or one zstd frame, since some readers stop silently after the first.
class TextFileWriter : public FileWriter {
 public:
  TextFileWriter(Compression compression, const TextFrame& frame, ByteSink sink, int64_t most_held_bytes)
      : compression_(compression), frame_(frame), sink_(std::move(sink)) {
    constexpr std::string_view kGzipHeader("\x1F\x8B\x08\0\0\0\0\0\0\x03", 10);
    if (compression == Compression::kGzip) sink_(kGzipHeader);
    if (compression == Compression::kZstd) zstd_.emplace(sink_, most_held_bytes);
    Send({frame_.start, compression_});
  }

  void Append(const EncodedRows& rows) override {
    if (std::exchange(has_rows_, true)) Send({frame_.between, compression_});
    Send(static_cast<const TextRows&>(rows));
  }

  std::vector<std::string> Finish() override {
    Send({frame_.end, compression_});
    if (compression_ == Compression::kGzip) {
      std::string trailer(kEndOfDeflate);
      AppendLittleEndian(totals_.crc, 4, trailer);
      AppendLittleEndian(totals_.size, 4, trailer);
      sink_(trailer);
    }
    if (zstd_) zstd_->Finish();
    return {};
  }

 private:
  void Send(const TextRows& rows) {
    const std::string_view bytes = rows.content.bytes;
    if (compression_ == Compression::kGzip) totals_.Add(rows.content.totals);
    if (!bytes.empty()) zstd_ ? zstd_->Append(bytes) : sink_(bytes);
  }

  Compression compression_;
  const TextFrame& frame_;
  ByteSink sink_;
  bool has_rows_ = false;
  DeflateTotals totals_;
  std::optional<ZstdFrame> zstd_;
};

}  // namespace

std::unique_ptr<EncodedRows> TextEncoder::Encode(const arrow::RecordBatch& rows) const {
  std::vector<TypedArray> arrays;
  arrays.reserve(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) arrays.push_back({columns_[i].type, rows.column(static_cast<int>(i))});
  std::string text;
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    if (row > 0) text += frame_.between;
    AppendRow(arrays, row, text);
  }
  return std::make_unique<TextRows>(std::move(text), compression_);
}

std::unique_ptr<FileWriter> TextEncoder::Open(ByteSink sink) const {
  return std::make_unique<TextFileWriter>(compression_, frame_, std::move(sink), most_held_bytes_);
}

}  // namespace lade

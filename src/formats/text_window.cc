#include "formats/text_window.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "formats/byte_scan.h"

namespace lade {
namespace {

constexpr size_t kHeadBytes = size_t{64} << 10U;

}  // namespace

TextWindow::TextWindow(const InputFile& file, ReadContext& context)
    : name_(file.name),
      already_loaded_(file.text_already_loaded),
      range_(file.range),
      stored_size_(file.size),
      stream_(file, context.settings.encoding, context.warnings) {
  FillTo(kHeadBytes);
  // Old Mac exports end rows with CR, and may still have LF inside quoted cells.
  size_t lone_returns = 0;
  size_t feeds = 0;
  bool quoted = false;
  for (size_t i = 0; i < std::min(buffer_.size(), kHeadBytes); ++i) {
    quoted = quoted != (buffer_[i] == '"');
    if (!quoted && buffer_[i] == '\n') ++feeds;
    if (!quoted && buffer_[i] == '\r' && buffer_[i + 1] != '\n') ++lone_returns;
  }
  if (lone_returns > 0 && feeds <= (buffer_.ends_with('\n') && lone_returns > 1 ? 1U : 0U)) line_break_ = '\r';
}

void TextWindow::FillTo(size_t bytes) {
  if (at_end_ || text().size() >= bytes) return;
  buffer_.erase(0, std::exchange(start_, 0));
  while (!at_end_ && buffer_.size() < bytes) {
    ThrowIfInterrupted();
    // A small file gets a small buffer.
    const auto left = static_cast<size_t>(stored_size_ - stream_.position());
    const size_t wanted = std::clamp(std::min(bytes - buffer_.size(), left), size_t{4096}, 8 * kChunkBytes);
    if (left > 0) buffer_.reserve(std::min(bytes, buffer_.size() + left) + (2 * TextChunk::kPadding));
    at_end_ = !stream_.AppendTo(buffer_, wanted);
  }
}

bool TextWindow::Grow(size_t record_start) {
  const size_t before = text().size();
  if (before - record_start > kMaxRecordBytes) {
    const auto lines = static_cast<int64_t>(CountBytes(text().substr(0, record_start), line_break_));
    throw Error(fmt::format("{}, line {}", name_, line_ + lines), "a record is over the limit of 256 MiB",
                "look for a quote or bracket that is never closed; for one large JSON document, name its list with "
                "--records");
  }
  FillTo(std::min(std::max(2 * before, kChunkBytes), record_start + kMaxRecordBytes + 1));
  return text().size() > before;
}

TextChunk TextWindow::Take(size_t bytes) {
  TextChunk chunk{.first_line = line_, .source_bytes = stream_.position() - reported_position_};
  reported_position_ += chunk.source_bytes;
  const size_t start = start_;
  Skip(bytes);
  chunk.line_breaks = line_ - chunk.first_line;
  // Whichever side is smaller is copied.
  const bool hand_over = start == 0 && bytes > text().size();
  std::string taken = hand_over ? std::exchange(buffer_, std::string(text())) : buffer_.substr(start, bytes);
  if (hand_over) start_ = 0;
  taken.resize(bytes);
  taken.append(TextChunk::kPadding, line_break_);
  chunk.storage = std::make_shared<const std::string>(std::move(taken));
  chunk.text = std::string_view(*chunk.storage).substr(0, bytes);
  return chunk;
}

void TextWindow::Skip(size_t bytes) {
  line_ += static_cast<int64_t>(CountBytes(text().substr(0, bytes), line_break_));
  start_ += bytes;
  offset_ += static_cast<int64_t>(bytes);
}

void TextWindow::SkipLoaded() {
  if (range_) {
    stream_.Seek(*range_);
    buffer_.clear();
    start_ = 0;
    at_end_ = false;
    line_ = range_->from.line;
    reported_position_ = stream_.position();
    return;
  }
  while (offset_ < already_loaded_) {
    FillTo(kChunkBytes);
    if (text().empty()) return;
    Skip(std::min(text().size(), static_cast<size_t>(already_loaded_ - offset_)));
  }
}

}  // namespace lade

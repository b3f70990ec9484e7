#include "io/text_stream.h"

#include <arrow/io/compressed.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>
#include <fmt/format.h>

#include "base/arrow_status.h"
#include "base/text.h"
#include "io/transcoder.h"

namespace lade {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

arrow::util::Codec* CodecFor(std::string_view head) {
  static const auto gzip = Unwrap(arrow::util::Codec::Create(arrow::Compression::GZIP));
  static const auto zstd = Unwrap(arrow::util::Codec::Create(arrow::Compression::ZSTD));
  if (head.starts_with("\x1F\x8B")) return gzip.get();
  // The second is a skippable frame, which parallel compressors write first.
  return head == "\x28\xB5\x2F\xFD" || head == "\x50\x2A\x4D\x18" ? zstd.get() : nullptr;
}

bool NamesUtf8(std::string_view encoding) {
  return ReplaceAll(ReplaceAll(AsciiLower(encoding), "-", ""), "_", "").starts_with("utf8");
}

}  // namespace

TextStream::TextStream(InputFile file, std::string encoding, Warnings& warnings)
    : file_(std::move(file)),
      encoding_(std::move(encoding)),
      warnings_(warnings),
      stored_(Unwrap(arrow::io::RandomAccessFile::GetStream(file_.data, 0, file_.size))),
      bytes_(stored_),
      end_(file_.size) {
  if (auto* codec = CodecFor(file_.Head(4))) bytes_ = Unwrap(arrow::io::CompressedInputStream::Make(codec, stored_));
}

TextStream::~TextStream() = default;

int64_t TextStream::position() const { return start_ + Unwrap(stored_->Tell()); }

std::optional<FileCut> TextStream::CutAt(int64_t offset, int64_t line) const {
  if (transcoder_ || bytes_ != stored_) return std::nullopt;
  return FileCut{mark_bytes_ + offset, line};
}

// A file is cut only if all of it is UTF-8, so there is nothing left to guess.
void TextStream::Seek(const FileRange& range) {
  start_ = range.from.position;
  end_ = std::min(range.until, file_.size);
  bytes_ = stored_ = Unwrap(arrow::io::RandomAccessFile::GetStream(file_.data, start_, end_ - start_));
  undecided_ = false;
}

size_t TextStream::ReadRaw(std::string& out, size_t bytes) {
  const size_t start = out.size();
  out.resize(start + bytes);
  const arrow::Result<int64_t> got = bytes_->Read(static_cast<int64_t>(bytes), out.data() + start);
  if (!got.ok()) {
    throw Error({}, "the file is cut off or corrupt: " + std::string(Trim(got.status().message())),
                "get a complete copy");
  }
  if (*got == 0 && position() < end_) {
    throw Error({}, "the file shrank while it was read", "run again once it is no longer being written");
  }
  out.resize(start + static_cast<size_t>(*got));
  return static_cast<size_t>(*got);
}

void TextStream::Guess(const std::string& encoding) {
  transcoder_ = std::make_unique<Transcoder>(encoding);
  warnings_.Add("encoding", fmt::format("{}: read as {}; --encoding overrides that", file_.name, encoding));
}

void TextStream::ChooseByHead(std::string_view head) {
  const std::string wide = DetectWideEncoding(head);
  if (encoding_.empty()) {
    undecided_ = wide.empty() && !head.starts_with(kByteOrderMark);
    if (!wide.empty()) Guess(wide);
  } else if (!NamesUtf8(encoding_)) {
    const bool leaves_order_open = AsciiLower(wide).starts_with(AsciiLower(encoding_));
    transcoder_ = std::make_unique<Transcoder>(leaves_order_open ? wide : encoding_);
  }
}

void TextStream::ChooseByContent(std::string& out, size_t start) {
  // Reading on keeps a character that the block's end splits from being the only evidence.
  ReadRaw(out, size_t{64} << 10U);
  const Utf8Evidence evidence = WeighUtf8(std::string_view(out).substr(start));
  undecided_ = false;
  guessed_windows_ = evidence.invalid_bytes > 4 * evidence.valid_characters;
  if (guessed_windows_) Guess("Windows-1252");
}

void TextStream::Transcode(std::string& out, size_t start) {
  const std::string raw = out.substr(start);
  if (const Utf8Evidence evidence = guessed_windows_ ? WeighUtf8(raw) : Utf8Evidence{};
      evidence.valid_characters > evidence.invalid_bytes) {
    throw Error({}, "parts of the file are UTF-8 and parts are not",
                "with --encoding utf-8 the records that are not are quarantined");
  }
  out.resize(start);
  transcoder_->Convert(raw, out);
}

bool TextStream::AppendTo(std::string& out, size_t bytes) try {
  const size_t start = out.size();
  if (ReadRaw(out, bytes) == 0) {
    if (transcoder_) transcoder_->Finish();
    return false;
  }
  const bool is_head = !std::exchange(started_, true);
  if (is_head) ChooseByHead(std::string_view(out).substr(start));
  if (undecided_ && !IsAscii(std::string_view(out).substr(start))) ChooseByContent(out, start);
  if (transcoder_) Transcode(out, start);
  if (is_head && std::string_view(out).substr(start).starts_with(kByteOrderMark)) {
    out.erase(start, kByteOrderMark.size());
    mark_bytes_ = std::ssize(kByteOrderMark);
  }
  return true;
} catch (const Error& error) {
  throw error.place().empty() ? error.At(file_.name) : error;
}

}  // namespace lade

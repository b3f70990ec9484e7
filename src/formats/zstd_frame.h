#pragma once

#include <zstd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "formats/file_writer.h"

namespace lade {

// Compresses to one zstd frame. It uses threads of its own as far as `most_held_bytes` of waiting text allow.
class ZstdFrame {
 public:
  ZstdFrame(const ByteSink& sink, int64_t most_held_bytes);

  void Append(std::string_view text) { Compress(text, ZSTD_e_continue); }
  void Finish() { Compress({}, ZSTD_e_end); }

 private:
  void Compress(std::string_view text, ZSTD_EndDirective directive);

  const ByteSink& sink_;
  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context_;
  std::string packed_;
};

}  // namespace lade

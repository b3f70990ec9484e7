#include "formats/zstd_frame.h"

#include <algorithm>
#include <new>

#include "base/error.h"
#include "base/ordered_map.h"

namespace lade {
namespace {

constexpr int kLevel = 1;
constexpr int kJobBytes = 1 << 20;

size_t Checked(size_t result) {
  if (ZSTD_isError(result) != 0) throw Error({}, std::string("zstd failed: ") + ZSTD_getErrorName(result));
  return result;
}

// Compressing is less than a third of the work of writing text. Three jobs wait beside those that are running.
int Workers(int64_t most_held_bytes) {
  const auto useful = static_cast<int64_t>(std::max<size_t>(UsableCores() / 3, 2));
  return static_cast<int>(std::clamp<int64_t>((most_held_bytes / kJobBytes) - 3, 0, useful));
}

}  // namespace

ZstdFrame::ZstdFrame(const ByteSink& sink, int64_t most_held_bytes)
    : sink_(sink), context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
  const int workers = Workers(most_held_bytes);
  // A call takes in up to a job, so it must be able to hand out one too, or finished jobs pile up unsent.
  packed_.resize(ZSTD_CStreamOutSize() + (workers > 0 ? ZSTD_compressBound(kJobBytes) : 0));
  Checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kLevel));
  Checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_nbWorkers, workers));
  Checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_jobSize, kJobBytes));
}

void ZstdFrame::Compress(std::string_view text, ZSTD_EndDirective directive) {
  ZSTD_inBuffer in{text.data(), text.size(), 0};
  for (bool is_done = false; !is_done;) {
    ZSTD_outBuffer out{packed_.data(), packed_.size(), 0};
    const size_t unsent = Checked(ZSTD_compressStream2(context_.get(), &out, &in, directive));
    if (out.pos > 0) sink_({packed_.data(), out.pos});
    is_done = directive == ZSTD_e_end ? unsent == 0 : in.pos == in.size;
  }
}

}  // namespace lade

#include "engine/surveyed_input.h"

#include <utility>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/ordered_map.h"
#include "shape/surveying.h"

namespace lade {
namespace {

// A few megabytes of text. More would delay the first row; fewer would make more loads start over.
constexpr size_t kStartBlocks = 6;

class ResumedReader : public PieceReader {
 public:
  ResumedReader(std::unique_ptr<PieceReader> rest, bool has_ended, std::vector<RecordBlock> start)
      : rest_(std::move(rest)), has_ended_(has_ended), start_(std::move(start)) {}

  std::optional<Piece> Next() override {
    if (next_ < start_.size()) return [block = &start_[next_++]] { return std::move(*block); };
    return has_ended_ ? std::nullopt : rest_->Next();
  }

 private:
  std::unique_ptr<PieceReader> rest_;
  bool has_ended_;
  std::vector<RecordBlock> start_;
  size_t next_ = 0;
};

struct SurveyedBlock {
  RecordBlock block;
  Survey survey;
};

}  // namespace

SurveyedInput::SurveyedInput(OpenPass open, const SurveyOrders& orders) : open_(std::move(open)), reader_(open_()) {
  size_t pieces = 0;
  bool has_ended = false;
  size_t blocks = 0;
  {
    OrderedMap<Piece, SurveyedBlock> surveyed(
        [&]() -> std::optional<Piece> {
          ThrowIfInterrupted();
          if (!orders.whole && pieces++ == kStartBlocks) return std::nullopt;
          std::optional<Piece> piece = reader_->Next();
          has_ended = !piece;
          return piece;
        },
        [&](const Piece& piece, size_t) {
          SurveyedBlock result{piece()};
          result.survey = SurveyBlock(result.block, orders.spelling);
          return result;
        },
        orders.threads);
    int64_t bytes = 0;
    while (std::optional<SurveyedBlock> next = surveyed.Next()) {
      try {
        survey_.Merge(next->survey);
      } catch (const Error& error) {
        throw error.At(next->block.file);
      }
      bytes += next->block.source_bytes;
      if (++blocks <= kStartBlocks) {
        start_.push_back(std::move(next->block));
      } else {
        start_.clear();
        orders.on_progress(survey_.tables[0].rows, bytes);
      }
    }
  }
  survey_.complete = has_ended;
  if (blocks > kStartBlocks) reader_.reset();
}

std::unique_ptr<PieceReader> SurveyedInput::Read() {
  if (!reader_) return open_();
  return std::make_unique<ResumedReader>(std::move(reader_), survey_.complete, std::move(start_));
}

}  // namespace lade

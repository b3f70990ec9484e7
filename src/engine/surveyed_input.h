#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/ordered_map.h"
#include "model/pipeline.h"
#include "model/record_block.h"
#include "model/survey.h"

namespace lade {

// Starts a pass over some records.
using OpenPass = std::function<std::unique_ptr<PieceReader>()>;

struct SurveyOrders {
  SpellingSettings spelling;
  bool whole = false;  // Else only the start is surveyed, unless that is all there is.
  std::function<void(int64_t rows, int64_t bytes)> on_progress;
  size_t threads = UsableCores();
};

// Records and what a survey found in them.
class SurveyedInput {
 public:
  SurveyedInput(OpenPass open, const SurveyOrders& orders);
  SurveyedInput(OpenPass open, Survey known) : open_(std::move(open)), survey_(std::move(known)) {}

  Survey& survey() { return survey_; }

  // A pass over all the records. Where it can, the first one goes on from the blocks that the survey read.
  std::unique_ptr<PieceReader> Read();

 private:
  OpenPass open_;
  Survey survey_;
  std::unique_ptr<PieceReader> reader_;
  std::vector<RecordBlock> start_;
};

}  // namespace lade

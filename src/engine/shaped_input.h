#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/kept_results.h"
#include "engine/surveyed_input.h"
#include "formats/selection.h"
#include "model/plan.h"
#include "shape/mapping/mapper.h"
#include "shape/mapping/typed_inputs.h"
#include "sources/source.h"

namespace lade {

// All that it takes to select and map a table's records.
struct Shaping {
  TableJob job;
  Selection::Rules rules;
  // A survey of the unmapped records, for the Mapper. Until there is one, they stay unmapped.
  std::optional<Survey> source;
  std::map<std::string, Type> remembered;
  int64_t started_micros = 0;
};

// Reads records in that way.
class Shaper {
 public:
  // It must outlive this, and its readers.
  explicit Shaper(const Shaping& shaping);

  std::unique_ptr<PieceReader> Read(const Extract& extract) const;
  const Selection& selection() const { return selection_; }
  std::map<std::string, Type> InputTypes() const {
    return mapper_ ? mapper_->InputTypes() : std::map<std::string, Type>();
  }

 private:
  Selection selection_;
  std::optional<Mapper> mapper_;
};

// What a survey in other processes has found.
struct Surveyed {
  Survey survey;
  std::set<Path> excluded;
};
Surveyed SurveyShaped(const Extract& extract, const Shaping& shaping, bool whole, size_t threads);
using SurveyElsewhere = std::function<Surveyed(const Shaping&)>;

// A table's records as its rules shape them: selected, filtered, calculated, renamed and transformed.
class ShapedInput {
 public:
  // The job and the extract must outlive it. May throw PlanOutdated unless the survey is whole.
  ShapedInput(const TableJob& job, const Extract& extract, const TableFamily& family, const SurveyOrders& orders,
              int64_t started_micros, KeptResults* kept = nullptr, const SurveyElsewhere& elsewhere = nullptr);

  const Survey& survey() { return Result().survey(); }
  std::unique_ptr<PieceReader> Read() { return Result().Read(); }

  const Shaping& shaping() const { return shaping_; }
  std::set<Path> excluded() const;
  std::map<std::string, Type> expression_inputs() const;
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  SurveyedInput& Result() { return transformed_ ? *transformed_ : *mapped_; }
  void AddTransform(const TableFamily& family, const SurveyOrders& orders, KeptResults* kept);

  const TableJob& job_;
  Shaping shaping_;
  std::unique_ptr<Shaper> shaper_;
  std::set<Path> excluded_elsewhere_;
  std::unique_ptr<SurveyedInput> mapped_;
  std::unique_ptr<TypedInputs> transform_inputs_;
  std::unique_ptr<Selection> result_selection_;
  std::unique_ptr<SurveyedInput> transformed_;
  std::vector<std::string> warnings_;
};

// The rules that still apply to the result of a job's transform.
TableJob AfterTransform(TableJob job);

}  // namespace lade

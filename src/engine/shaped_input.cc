#include "engine/shaped_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "engine/transform_reader.h"

namespace lade {
namespace {

// Marks a transform's inputs among the remembered types, since they go by their mapped names.
constexpr std::string_view kTransformInput = "input:";

class MappedReader : public PieceReader {
 public:
  MappedReader(std::unique_ptr<PieceReader> source, const Mapper& mapper)
      : source_(std::move(source)), mapper_(mapper) {}

  std::optional<Piece> Next() override {
    std::optional<Piece> piece = source_->Next();
    if (!piece) return std::nullopt;
    return [piece = std::move(*piece), &mapper = mapper_] {
      RecordBlock block = piece();
      mapper.Apply(block);
      return block;
    };
  }

 private:
  std::unique_ptr<PieceReader> source_;
  const Mapper& mapper_;
};

std::map<std::string, Type> Remembered(const TableJob& job, const TableFamily& family, bool of_transform) {
  std::map<std::string, Type> types;
  const bool starts_anew =
      family.Find(family.name.name) == nullptr || (job.Empties() && job.settings.dynamic_schema == true);
  if (!family.record || starts_anew) return types;
  for (const auto& [name, type] : family.record->expression_inputs) {
    if (name.starts_with(kTransformInput) == of_transform)
      types[name.substr(of_transform ? kTransformInput.size() : 0)] = type;
  }
  return types;
}

// The loss of a stored column waits for approval. Nothing would notice that of a column which only expressions read,
// so it is forgotten, and they fail by its name rather than give NULLs.
std::map<std::string, Type> ExpressionInputs(const TableJob& job, const TableFamily& family, const Survey& source) {
  std::map<std::string, Type> types = Remembered(job, family, false);
  if (!source.declares_types) return types;
  std::set<std::string> known;
  for (const std::string& name : StoredSources(family)) known.insert(FoldName(name));
  for (const ColumnSurvey& column : source.tables[0].columns) known.insert(FoldName(Dotted(column.path)));
  std::erase_if(types, [&](const auto& entry) { return !known.contains(FoldName(entry.first)); });
  return types;
}

}  // namespace

TableJob AfterTransform(TableJob job) {
  job.mapping = {.types = job.mapping.types};
  return job;
}

Shaper::Shaper(const Shaping& shaping) : selection_(shaping.rules) {
  if (shaping.source) mapper_.emplace(shaping.job, *shaping.source, shaping.remembered, shaping.started_micros);
}

std::unique_ptr<PieceReader> Shaper::Read(const Extract& extract) const {
  std::unique_ptr<PieceReader> reader = extract.Read(selection_);
  return mapper_ ? std::make_unique<MappedReader>(std::move(reader), *mapper_) : std::move(reader);
}

Surveyed SurveyShaped(const Extract& extract, const Shaping& shaping, bool whole, size_t threads) {
  const Shaper shaper(shaping);
  const SurveyOrders orders{shaping.job.spelling, whole, [](int64_t, int64_t) {}, threads};
  Survey survey = SurveyedInput([&] { return shaper.Read(extract); }, orders).survey();
  return {std::move(survey), shaper.selection().skipped()};
}

ShapedInput::ShapedInput(const TableJob& job, const Extract& extract, const TableFamily& family,
                         const SurveyOrders& orders, int64_t started_micros, KeptResults* kept,
                         const SurveyElsewhere& elsewhere)
    : job_(job), shaping_{.job = job, .rules = SelectionRulesFor(job, family), .started_micros = started_micros} {
  const auto look = [&] {
    shaper_ = std::make_unique<Shaper>(shaping_);
    const OpenPass read = [this, &extract] { return shaper_->Read(extract); };
    if (!elsewhere) return std::make_unique<SurveyedInput>(read, orders);
    Surveyed found = elsewhere(shaping_);
    excluded_elsewhere_ = std::move(found.excluded);
    return std::make_unique<SurveyedInput>(read, std::move(found.survey));
  };
  const Survey source = Mapper::NeedsSurvey(job.mapping) ? look()->survey() : Survey();
  shaping_.remembered = ExpressionInputs(job, family, source);
  shaping_.source = source;
  mapped_ = look();

  Survey named = mapped_->survey();
  if (!job.mapping.transform.text.empty() && (!named.tables[0].columns.empty() || !named.complete)) {
    AddTransform(family, orders, kept);
    for (const ColumnSurvey& column : survey().tables[0].columns) named.tables[0].Add(column.path);
  }
  if (!job.is_replay) warnings_ = CheckRuleNames(job, named, excluded(), family);
  const bool has_code = Mapper::NeedsSurvey(job.mapping) || !job.mapping.transform.text.empty();
  if (has_code && named.tables[0].columns.empty() && !job.is_replay && !job.Empties()) {
    warnings_.push_back(fmt::format(
        "table {}: it has no new records to check its expressions against; `lade plan --full-refresh` reads them all",
        job.table.ToString()));
  }
}

void ShapedInput::AddTransform(const TableFamily& family, const SurveyOrders& orders, KeptResults* kept) {
  transform_inputs_ =
      std::make_unique<TypedInputs>(job_, mapped_->survey(), Remembered(job_, family, true), ColumnNameFor);
  result_selection_ = std::make_unique<Selection>(SelectionRulesFor(AfterTransform(job_), family));
  transformed_ = std::make_unique<SurveyedInput>(
      [this, kept] {
        return ReadTransformed(
            job_.mapping.transform, [this] { return mapped_->Read(); }, *transform_inputs_, *result_selection_, kept);
      },
      orders);
  // Blocks of records that were set aside before the query say nothing about its result.
  Survey& result = transformed_->survey();
  result.from_files = false;
  result.declares_types = false;
}

std::set<Path> ShapedInput::excluded() const {
  std::set<Path> paths = shaper_->selection().skipped();
  paths.insert(excluded_elsewhere_.begin(), excluded_elsewhere_.end());
  return paths;
}

std::map<std::string, Type> ShapedInput::expression_inputs() const {
  std::map<std::string, Type> types = shaper_->InputTypes();
  for (const InputColumn& column :
       transform_inputs_ ? std::span(transform_inputs_->columns()) : std::span<InputColumn>()) {
    if (column.type.kind != Kind::kNull) types[std::string(kTransformInput) + column.name] = column.type;
  }
  return types;
}

}  // namespace lade

#include "shape/expr/transform.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/arrow_status.h"
#include "base/environment.h"
#include "base/text.h"
#include "io/temporary.h"
#include "model/arrow_import.h"
#include "shape/expr/columns.h"
#include "shape/expr/feed.h"
#include "shape/expr/result_arrays.h"
#include "shape/expr/user_sql.h"

namespace lade {
namespace expr {
namespace {

std::filesystem::path SpillParent() {
  std::error_code ignored;  // Then the path is empty, and the current folder serves.
  return std::filesystem::temp_directory_path(ignored);
}

std::string MemoryLimit() {
  const std::string limit = Environment("LADE_DUCKDB_MEMORY").value_or("");
  return limit.empty() ? "512MB" : limit;
}

std::vector<Feed::Column> TypedColumns(const std::vector<InputColumn>& columns) {
  std::vector<Feed::Column> typed;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].type.kind != Kind::kNull) typed.push_back({i, columns[i].name, columns[i].type});
  }
  return typed;
}

// How often the operators of a plan read the input; within a recursive query, that is more than once.
int CountScans(const nlohmann::json& operators) {
  int scans = 0;
  for (const nlohmann::json& node : operators) {
    const std::string name(Trim(node.value("name", "")));
    const int below = CountScans(node.at("children"));
    scans += (name == "LADE_INPUT" ? 1 : 0) + (name.starts_with("REC_") ? 2 * below : below);
  }
  return scans;
}

class SqlTransform : public Transform {
 public:
  SqlTransform(Located query, const std::vector<InputColumn>& columns, Input input)
      : query_(std::move(query)),
        columns_(columns),
        input_(std::move(input)),
        sandbox_({{"temp_directory", spill_.path()}, {"memory_limit", MemoryLimit()}}),
        feed_(sandbox_.session(), "lade_input", TypedColumns(columns), duck::Strings::kCopy) {
    VetQuery(sandbox_, query_);
    try {
      DefineInput("lade_input()");
      schema_ = Query(sandbox_.session(), query_.text).Schema();
      rereads_ = CountScans(nlohmann::json::parse(sandbox_.Texts("EXPLAIN (FORMAT json) " + query_.text, 1)[0])) > 1;
      untyped_ = UntypedResults();
    } catch (const Error& error) {
      throw MistakeFor(ComplaintOf(error));
    }
    schema_ = StandardSchema();
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  std::shared_ptr<arrow::RecordBatch> Next() override {
    if (const std::shared_ptr<arrow::RecordBatch> batch = Fetch()) {
      return arrow::RecordBatch::Make(schema_, batch->num_rows(), Standard(*batch, ErrorKind::kFailed));
    }
    // A LIMIT stops reading early.
    while (Pull()) ThrowIfInterrupted();
    return nullptr;
  }

 private:
  void DefineInput(std::string_view table) {
    std::string list;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const std::string value = columns_[i].type.kind == Kind::kNull ? "NULL" : SqlNameOf(i);
      list += fmt::format("{}{} AS {}", i == 0 ? "" : ", ", value, Enclose(columns_[i].name, '"'));
    }
    sandbox_.session().Run(fmt::format("CREATE OR REPLACE VIEW input AS SELECT {} FROM {}", list, table));
  }

  Error MistakeFor(const Complaint& complaint) const {
    if (complaint.unknown_column.empty()) {
      return Mistake(query_, complaint.offset, complaint.message, "correct the query, which is DuckDB's SQL");
    }
    std::vector<std::string> names;
    names.reserve(columns_.size());
    for (const InputColumn& column : columns_) names.push_back(column.name);
    return Mistake(query_, complaint.offset, "there is no column " + Excerpt(complaint.unknown_column),
                   Suggest(complaint.unknown_column, names));
  }

  // Which result columns are NULL of no type. DuckDB calls those INTEGER, which would settle their type in the target.
  std::vector<bool> UntypedResults() {
    const std::string sql = fmt::format(
        "SELECT unnest(list_value(*COLUMNS(*))) FROM (SELECT typeof(COLUMNS(r.*)) FROM (SELECT 1) "
        "LEFT JOIN (FROM query({}) LIMIT 0) r ON true)",
        Enclose(query_.text, '\''));
    std::vector<bool> untyped;
    for (const std::string& type : sandbox_.Texts(sql)) untyped.push_back(type == "\"NULL\"");
    return untyped;
  }

  // DuckDB has no instant with nanoseconds, so those go in as plain timestamps, and are recognised on the way out.
  bool HoldsInstants(const arrow::Field& field) const {
    if (!field.type()->Equals(arrow::timestamp(arrow::TimeUnit::NANO))) return false;
    std::set<Kind> kinds;
    for (const InputColumn& column : columns_) {
      if (!column.type.IsMoment() || !column.type.InNanoseconds()) continue;
      if (column.name == field.name()) return column.type.kind == Kind::kInstant;
      kinds.insert(column.type.kind);
    }
    return kinds == std::set{Kind::kInstant};
  }

  arrow::ArrayVector Standard(const arrow::RecordBatch& batch, ErrorKind kind) const {
    arrow::ArrayVector arrays = batch.columns();
    for (size_t i = 0; i < arrays.size(); ++i) {
      const arrow::Field& field = *batch.schema()->fields()[i];
      try {
        arrays[i] = untyped_[i] ? std::make_shared<arrow::NullArray>(batch.num_rows()) : Standardized(arrays[i]);
      } catch (const Error& error) {
        throw Error(query_.place, fmt::format("column {}: {}", field.name(), error.cause()), error.fix(), kind);
      }
      if (HoldsInstants(field)) arrays[i] = Retyped(arrays[i], arrow::timestamp(arrow::TimeUnit::NANO, "UTC"));
    }
    return arrays;
  }

  std::shared_ptr<arrow::Schema> StandardSchema() const {
    arrow::ArrayVector empty;
    for (const auto& field : schema_->fields()) empty.push_back(Unwrap(arrow::MakeArrayOfNull(field->type(), 0)));
    arrow::FieldVector fields;
    std::set<std::string> names;
    for (const ArrayPtr& array : Standard(*arrow::RecordBatch::Make(schema_, 0, empty), ErrorKind::kUsage)) {
      const std::string& name = schema_->fields()[fields.size()]->name();
      if (!names.insert(name).second) {
        throw UsageError(query_.place, "the result has two columns named " + Excerpt(name), "rename one with AS");
      }
      fields.push_back(arrow::field(name, array->type()));
    }
    return arrow::schema(std::move(fields));
  }

  std::optional<Batch> Pull() {
    std::optional<std::vector<TypedArray>> columns = input_ ? input_() : std::nullopt;
    if (!columns) {
      input_ = nullptr;
      return std::nullopt;
    }
    const int64_t rows = columns->at(0).array->length();
    return Batch{std::move(*columns), rows};
  }

  void Start() {
    feed_.Start([this] { return Pull(); });
    if (rereads_) {
      sandbox_.session().Run("CREATE TABLE lade_spool AS FROM lade_input()");
      DefineInput("lade_spool");
    }
    rows_.emplace(sandbox_.session().Stream(query_.text));
  }

  std::shared_ptr<arrow::RecordBatch> Fetch() {
    if (finished_) return nullptr;
    try {
      if (!rows_) Start();
      std::shared_ptr<arrow::RecordBatch> batch = rows_->NextBatch();
      finished_ = batch == nullptr;
      return batch;
    } catch (const Error& error) {
      feed_.RethrowFailure();
      throw FailureAt(query_.place, error, std::ranges::any_of(columns_, &InputColumn::secret));
    }
  }

  Located query_;
  std::vector<InputColumn> columns_;
  Input input_;
  PrivateFolder spill_{SpillParent(), "transform"};
  Sandbox sandbox_;
  Feed feed_;

  std::shared_ptr<arrow::Schema> schema_;
  std::vector<bool> untyped_;
  bool rereads_ = false;  // Then all input goes into a table first.
  std::optional<duck::Rows> rows_;
  bool finished_ = false;
};

}  // namespace
}  // namespace expr

std::unique_ptr<Transform> Transform::Compile(const Located& query, const std::vector<InputColumn>& columns,
                                              Input input) {
  return std::make_unique<expr::SqlTransform>(query, columns, std::move(input));
}

}  // namespace lade

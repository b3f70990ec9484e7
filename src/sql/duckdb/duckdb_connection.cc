#include "sql/duckdb/duckdb_connection.h"

#include <arrow/array.h>
#include <fmt/format.h>

#include "base/text.h"
#include "model/value_text.h"
#include "sql/duckdb/duckdb_loader.h"

namespace lade::duck {
namespace {

int64_t Drain(Rows& rows) {
  const int64_t changed = rows.changed_rows();
  while (rows.NextBatch()) {
  }
  return changed;
}

}  // namespace

int64_t DuckDbConnection::Stream(const std::string& sql, ResultSink& sink) {
  Rows rows = session_.Stream(sql);
  if (!rows.is_query()) return Drain(rows);
  std::vector<ResultColumn> columns;
  for (const TypedArray& column : rows.Empty())
    columns.push_back({rows.names()[columns.size()], column.type.kind, column.type});
  sink.Start(columns);
  SqlRow values(columns.size());
  while (const auto chunk = rows.Next()) {
    for (int64_t row = 0; row < chunk->front().array->length(); ++row) {
      for (size_t i = 0; i < values.size(); ++i) {
        values[i] = (*chunk)[i].array->IsNull(row) ? std::nullopt : std::optional(TextOf((*chunk)[i], row));
      }
      sink.Add(values);
    }
  }
  return 0;
}

void DuckDbConnection::Rollback() noexcept {
  Rows::OwnedResult ignored;
  C().query(session_.handle(), "ROLLBACK", ignored.address());
}

std::unique_ptr<BulkLoader> DuckDbConnection::OpenBulk(const std::string& table, std::vector<Column> columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  return OpenLoader(session_, fmt::format("{} ({})", table, dialect_.QuoteAll(names)), columns, InsertThreads());
}

// DuckDB cannot set a sequence, only draw from it.
bool DuckDbConnection::AdvanceSequence(const Column& column, int64_t highest) {
  constexpr int64_t kMostDraws = 200'000'000;
  const std::string draw = fmt::format("nextval({})", dialect_.Literal(column.sequence));
  const int64_t next = ParseWhole(QueryValue("SELECT " + draw).value_or("")).value_or(0);
  if (highest <= next) return true;
  if (highest - next > kMostDraws) return false;
  Execute(fmt::format("SELECT max({}) FROM range({})", draw, highest - next));
  return true;
}

}  // namespace lade::duck

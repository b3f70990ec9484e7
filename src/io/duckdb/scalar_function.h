#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/duckdb/database.h"

namespace lade::duck {

struct FunctionSpec {
  std::string name;
  std::vector<Type> parameters;
  LogicalType result = nullptr;
  bool takes_nulls = false;  // Otherwise a NULL argument may give NULL without a call.
  bool is_volatile = false;  // The planner neither repeats a call nor leaves one out.
  // DuckDB keeps it for as long as the database is open. What it throws fails the query.
  std::function<void(Chunk input, Vector output)> body;
};

void AddScalarFunction(Session& session, FunctionSpec spec);

}  // namespace lade::duck

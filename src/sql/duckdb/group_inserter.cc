#include "sql/duckdb/group_inserter.h"

#include <fmt/format.h>

#include <atomic>
#include <span>
#include <utility>

#include "io/duckdb/scalar_function.h"

namespace lade::duck {
namespace {

std::string NewFunctionName() {
  static std::atomic<int64_t> made = 0;
  return fmt::format("_stg_row_{}", ++made);
}

OwnedType RowTypeOf(std::vector<LogicalType>& types) {
  std::vector<std::string> names(types.size());
  std::vector<const char*> pointers(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    names[i] = fmt::format("c{}", i);
    pointers[i] = names[i].c_str();
  }
  return OwnedType(C().create_struct_type(types.data(), pointers.data(), types.size()));
}

void GiveRows(const HeldRows* held, size_t width, Chunk input, Vector rows) {
  const std::span numbers(static_cast<const int64_t*>(C().vector_get_data(C().data_chunk_get_vector(input, 0))),
                          C().data_chunk_get_size(input));
  std::vector<Vector> columns(width);
  for (size_t i = 0; i < columns.size(); ++i) columns[i] = C().struct_vector_get_child(rows, i);
  for (size_t at = 0, end = 0; at < numbers.size(); at = end) {
    for (end = at + 1; end < numbers.size() && numbers[end] == numbers[end - 1] + 1;) ++end;
    if (held == nullptr || numbers[at] < 0 || numbers[end - 1] >= held->rows())
      throw Error({}, "no such row is being loaded");
    held->Fill(numbers[at], static_cast<int64_t>(end - at), columns, static_cast<int64_t>(at));
  }
}

}  // namespace

GroupInserter::GroupInserter(Session& session, std::string target, std::vector<LogicalType> types,
                             std::shared_ptr<HeldRows> held)
    : session_(session), target_(std::move(target)), function_(NewFunctionName()), held_(std::move(held)) {
  const OwnedType row = RowTypeOf(types);
  // The function outlives the load, and must not keep its rows.
  const auto body = [rows = std::weak_ptr(held_), width = types.size()](Chunk input, Vector output) {
    GiveRows(rows.lock().get(), width, input, output);
  };
  // Unless it is volatile, the planner is free to call it once for each column.
  AddScalarFunction(session, {.name = function_,
                              .parameters = {Type::Of(Kind::kInt64)},
                              .result = row.get(),
                              .is_volatile = true,
                              .body = body});
}

void GroupInserter::Take(int64_t count) {
  session_.Run(fmt::format("INSERT INTO {} SELECT r.* FROM (SELECT {}(n) AS r FROM (FROM range({}) t(n) ORDER BY n))",
                           target_, function_, count));
  held_->Drop(count);
}

}  // namespace lade::duck

#include "sql/duckdb/group_inserter.h"

#include <fmt/format.h>

#include <atomic>
#include <span>
#include <utility>

#include "io/duckdb/vectors.h"

namespace lade::duck {
namespace {

// DuckDB keeps a function for as long as the database is open.
struct Offer {
  size_t columns;
  std::weak_ptr<const HeldRows> held;
};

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

void FillRows(const Offer& offer, std::span<const int64_t> numbers, Vector rows) {
  const std::shared_ptr<const HeldRows> held = offer.held.lock();
  std::vector<Vector> columns(offer.columns);
  for (size_t i = 0; i < columns.size(); ++i) columns[i] = C().struct_vector_get_child(rows, i);
  for (size_t at = 0, end = 0; at < numbers.size(); at = end) {
    for (end = at + 1; end < numbers.size() && numbers[end] == numbers[end - 1] + 1;) ++end;
    if (!held || numbers[at] < 0 || numbers[end - 1] >= held->rows()) throw Error({}, "no such row is being loaded");
    held->Fill(numbers[at], static_cast<int64_t>(end - at), columns, static_cast<int64_t>(at));
  }
}

void GiveRows(CallInfo info, Chunk input, Vector output) try {
  const auto* numbers = static_cast<const int64_t*>(C().vector_get_data(C().data_chunk_get_vector(input, 0)));
  FillRows(*static_cast<const Offer*>(C().scalar_function_get_extra_info(info)),
           {numbers, C().data_chunk_get_size(input)}, output);
} catch (const std::exception& error) {
  C().scalar_function_set_error(info, error.what());
}

}  // namespace

GroupInserter::GroupInserter(Session& session, std::string target, std::vector<LogicalType> types,
                             std::shared_ptr<HeldRows> held)
    : session_(session), target_(std::move(target)), function_(NewFunctionName()), held_(std::move(held)) {
  const Owned<ScalarFunction, &Api::destroy_scalar_function> owner(C().create_scalar_function());
  ScalarFunction function = owner.get();
  C().scalar_function_set_name(function, function_.c_str());
  C().scalar_function_add_parameter(function, LogicalTypeOf(Type::Of(Kind::kInt64)).get());
  C().scalar_function_set_return_type(function, RowTypeOf(types).get());
  // Otherwise the planner would be free to call it once for each column.
  C().scalar_function_set_volatile(function);
  C().scalar_function_set_extra_info(function, new Offer{types.size(), held_},
                                     [](void* offer) { delete static_cast<Offer*>(offer); });
  C().scalar_function_set_function(function, GiveRows);
  if (C().register_scalar_function(session.handle(), function) != 0) throw Error("DuckDB", "cannot add a function");
}

void GroupInserter::Take(int64_t count) {
  session_.Run(fmt::format("INSERT INTO {} SELECT r.* FROM (SELECT {}(n) AS r FROM (FROM range({}) t(n) ORDER BY n))",
                           target_, function_, count));
  held_->Drop(count);
}

}  // namespace lade::duck

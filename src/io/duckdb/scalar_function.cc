#include "io/duckdb/scalar_function.h"

#include <utility>

#include "io/duckdb/vectors.h"

namespace lade::duck {
namespace {

using Body = decltype(FunctionSpec::body);

void Invoke(CallInfo info, Chunk input, Vector output) try {
  (*static_cast<const Body*>(C().scalar_function_get_extra_info(info)))(input, output);
} catch (const std::exception& error) {
  C().scalar_function_set_error(info, error.what());
}

}  // namespace

void AddScalarFunction(Session& session, FunctionSpec spec) {
  const Owned<ScalarFunction, &Api::destroy_scalar_function> owner(C().create_scalar_function());
  ScalarFunction function = owner.get();
  C().scalar_function_set_name(function, spec.name.c_str());
  for (const Type& type : spec.parameters) C().scalar_function_add_parameter(function, LogicalTypeOf(type).get());
  C().scalar_function_set_return_type(function, spec.result);
  if (spec.takes_nulls) C().scalar_function_set_special_handling(function);
  if (spec.is_volatile) C().scalar_function_set_volatile(function);
  C().scalar_function_set_extra_info(function, new Body(std::move(spec.body)),
                                     [](void* body) { delete static_cast<Body*>(body); });
  C().scalar_function_set_function(function, Invoke);
  if (C().register_scalar_function(session.handle(), function) != 0) throw Error("DuckDB", "cannot add a function");
}

}  // namespace lade::duck

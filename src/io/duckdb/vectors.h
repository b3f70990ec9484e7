#pragma once

#include <cstdint>

#include "io/duckdb/c_api.h"
#include "model/record_block.h"

namespace lade::duck {

// The DuckDB type that FillVector writes for a Lade type. Wide decimals and kNull are VARCHAR.
OwnedType LogicalTypeOf(const Type& type);

enum class Strings : std::uint8_t {
  kBorrow,  // The array outlives every use of the vector.
  kCopy,
};

// Puts `rows` values, from `offset` on, into a vector that is fresh from `at` on. It has room for kVectorSize.
void FillVector(const TypedArray& column, int64_t offset, int64_t rows, Strings strings, Vector vector, int64_t at = 0);

}  // namespace lade::duck

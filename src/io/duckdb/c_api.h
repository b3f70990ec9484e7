#pragma once

#include <arrow/c/abi.h>

#include <array>
#include <cstdint>

// The part of DuckDB's stable C interface that Lade calls. It is declared here because the library's package has no
// header, and looked up at run time because loading DuckDB would slow down every command that does not use it.
namespace lade::duck {

using Index = uint64_t;
using State = int;  // Zero for success.

// Opaque to callers; distinct so that they cannot be mixed up.
using Appender = struct AppenderTag*;
using ArrowOptions = struct ArrowOptionsTag*;
using CallInfo = struct CallInfoTag*;
using Chunk = struct ChunkTag*;
using Config = struct ConfigTag*;
using ConnectionHandle = struct ConnectionTag*;
using DatabaseHandle = struct DatabaseTag*;
using ErrorData = struct ErrorDataTag*;
using LogicalType = struct LogicalTypeTag*;
using ScalarFunction = struct ScalarFunctionTag*;
using Statement = struct StatementTag*;
using TableFunction = struct TableFunctionTag*;
using Vector = struct VectorTag*;

struct Result {
  std::array<void*, 6> internal{};
};

// Rows in a chunk.
inline constexpr int64_t kVectorSize = 2048;

enum class TypeId : int {  // NOLINT(performance-enum-size): the size is the library's.
  kBoolean = 1,
  kSmallInt = 3,
  kInteger = 4,
  kBigInt = 5,
  kFloat = 10,
  kDouble = 11,
  kTimestamp = 12,
  kDate = 13,
  kTime = 14,
  kInterval = 15,
  kVarchar = 17,
  kBlob = 18,
  kTimestampNs = 22,
  kUuid = 27,
  kTimestampTz = 31,
  kTimeNs = 39,
};

// Error categories that Lade tells apart.
inline constexpr int kTransactionError = 10;
inline constexpr int kConstraintError = 18;
inline constexpr int kInterruptError = 29;
inline constexpr int kOutOfMemoryError = 33;

// X(result, name without "duckdb_", parameters...)
#define LADE_DUCKDB_FUNCTIONS(X)                                                                                 \
  X(void, free, void*)                                                                                           \
  X(State, create_config, Config*)                                                                               \
  X(State, set_config, Config, const char*, const char*)                                                         \
  X(void, destroy_config, Config*)                                                                               \
  X(State, open_ext, const char*, DatabaseHandle*, Config, char**)                                               \
  X(void, close, DatabaseHandle*)                                                                                \
  X(State, connect, DatabaseHandle, ConnectionHandle*)                                                           \
  X(void, disconnect, ConnectionHandle*)                                                                         \
  X(void, interrupt, ConnectionHandle)                                                                           \
  X(State, query, ConnectionHandle, const char*, Result*)                                                        \
  X(State, prepare, ConnectionHandle, const char*, Statement*)                                                   \
  X(const char*, prepare_error, Statement)                                                                       \
  X(int, prepared_statement_type, Statement)                                                                     \
  X(void, destroy_prepare, Statement*)                                                                           \
  X(State, execute_prepared_streaming, Statement, Result*)                                                       \
  X(void, destroy_result, Result*)                                                                               \
  X(const char*, result_error, Result*)                                                                          \
  X(int, result_error_type, Result*)                                                                             \
  X(int, result_return_type, Result)                                                                             \
  X(Index, rows_changed, Result*)                                                                                \
  X(Index, column_count, Result*)                                                                                \
  X(const char*, column_name, Result*, Index)                                                                    \
  X(LogicalType, column_logical_type, Result*, Index)                                                            \
  X(Chunk, fetch_chunk, Result)                                                                                  \
  X(ArrowOptions, result_get_arrow_options, Result*)                                                             \
  X(void, destroy_arrow_options, ArrowOptions*)                                                                  \
  X(ErrorData, to_arrow_schema, ArrowOptions, LogicalType*, const char**, Index, ArrowSchema*)                   \
  X(ErrorData, data_chunk_to_arrow, ArrowOptions, Chunk, ArrowArray*)                                            \
  X(const char*, error_data_message, ErrorData)                                                                  \
  X(int, error_data_error_type, ErrorData)                                                                       \
  X(void, destroy_error_data, ErrorData*)                                                                        \
  X(LogicalType, create_logical_type, TypeId)                                                                    \
  X(LogicalType, create_decimal_type, uint8_t, uint8_t)                                                          \
  X(LogicalType, create_struct_type, LogicalType*, const char**, Index)                                          \
  X(TypeId, get_type_id, LogicalType)                                                                            \
  X(char*, logical_type_get_alias, LogicalType)                                                                  \
  X(void, logical_type_set_alias, LogicalType, const char*)                                                      \
  X(void, destroy_logical_type, LogicalType*)                                                                    \
  X(Chunk, create_data_chunk, LogicalType*, Index)                                                               \
  X(void, destroy_data_chunk, Chunk*)                                                                            \
  X(void, data_chunk_reset, Chunk)                                                                               \
  X(void, data_chunk_set_size, Chunk, Index)                                                                     \
  X(Vector, data_chunk_get_vector, Chunk, Index)                                                                 \
  X(Vector, struct_vector_get_child, Vector, Index)                                                              \
  X(void*, vector_get_data, Vector)                                                                              \
  X(void, vector_ensure_validity_writable, Vector)                                                               \
  X(uint64_t*, vector_get_validity, Vector)                                                                      \
  X(void, vector_assign_string_element_len, Vector, Index, const char*, Index)                                   \
  X(State, appender_create_query, ConnectionHandle, const char*, Index, LogicalType*, const char*, const char**, \
    Appender*)                                                                                                   \
  X(State, append_data_chunk, Appender, Chunk)                                                                   \
  X(State, appender_flush, Appender)                                                                             \
  X(State, appender_clear, Appender)                                                                             \
  X(ErrorData, appender_error_data, Appender)                                                                    \
  X(State, appender_destroy, Appender*)                                                                          \
  X(TableFunction, create_table_function)                                                                        \
  X(void, destroy_table_function, TableFunction*)                                                                \
  X(void, table_function_set_name, TableFunction, const char*)                                                   \
  X(void, table_function_set_extra_info, TableFunction, void*, void (*)(void*))                                  \
  X(void, table_function_set_bind, TableFunction, void (*)(CallInfo))                                            \
  X(void, table_function_set_init, TableFunction, void (*)(CallInfo))                                            \
  X(void, table_function_set_function, TableFunction, void (*)(CallInfo, Chunk))                                 \
  X(State, register_table_function, ConnectionHandle, TableFunction)                                             \
  X(void*, bind_get_extra_info, CallInfo)                                                                        \
  X(void, bind_add_result_column, CallInfo, const char*, LogicalType)                                            \
  X(State, execute_prepared, Statement, Result*)                                                                 \
  X(Index, prepared_statement_column_count, Statement)                                                           \
  X(char*, prepared_statement_column_name, Statement, Index)                                                     \
  X(LogicalType, prepared_statement_column_logical_type, Statement, Index)                                       \
  X(void, connection_get_arrow_options, ConnectionHandle, ArrowOptions*)                                         \
  X(void*, init_get_extra_info, CallInfo)                                                                        \
  X(void, init_set_error, CallInfo, const char*)                                                                 \
  X(Index, data_chunk_get_size, Chunk)                                                                           \
  X(ScalarFunction, create_scalar_function)                                                                      \
  X(void, destroy_scalar_function, ScalarFunction*)                                                              \
  X(void, scalar_function_set_name, ScalarFunction, const char*)                                                 \
  X(void, scalar_function_add_parameter, ScalarFunction, LogicalType)                                            \
  X(void, scalar_function_set_return_type, ScalarFunction, LogicalType)                                          \
  X(void, scalar_function_set_special_handling, ScalarFunction)                                                  \
  X(void, scalar_function_set_volatile, ScalarFunction)                                                          \
  X(void, scalar_function_set_extra_info, ScalarFunction, void*, void (*)(void*))                                \
  X(void, scalar_function_set_function, ScalarFunction, void (*)(CallInfo, Chunk, Vector))                       \
  X(State, register_scalar_function, ConnectionHandle, ScalarFunction)                                           \
  X(void*, scalar_function_get_extra_info, CallInfo)                                                             \
  X(void, scalar_function_set_error, CallInfo, const char*)                                                      \
  X(void, table_function_supports_projection_pushdown, TableFunction, bool)                                      \
  X(Index, init_get_column_count, CallInfo)                                                                      \
  X(Index, init_get_column_index, CallInfo, Index)                                                               \
  X(void, init_set_init_data, CallInfo, void*, void (*)(void*))                                                  \
  X(void*, function_get_init_data, CallInfo)                                                                     \
  X(void, bind_set_cardinality, CallInfo, Index, bool)                                                           \
  X(void*, function_get_extra_info, CallInfo)                                                                    \
  X(void, function_set_error, CallInfo, const char*)

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments form a declaration.
#define LADE_DECLARE(result, name, ...) result (*name)(__VA_ARGS__) = nullptr;
  LADE_DUCKDB_FUNCTIONS(LADE_DECLARE)
#undef LADE_DECLARE
};

// Loads the library on first use.
const Api& C();

// Owns a handle, and gives it to the library's function `Destroy` at the end.
template <typename T, auto Destroy>
class Owned {
 public:
  Owned() = default;
  explicit Owned(T value) : value_(value) {}
  Owned(Owned&& other) noexcept : value_(other.value_) { other.value_ = {}; }
  Owned& operator=(Owned&&) = delete;
  ~Owned() { (C().*Destroy)(&value_); }

  T get() const { return value_; }
  T* address() { return &value_; }

 private:
  T value_{};
};

using OwnedChunk = Owned<Chunk, &Api::destroy_data_chunk>;
using OwnedType = Owned<LogicalType, &Api::destroy_logical_type>;

}  // namespace lade::duck

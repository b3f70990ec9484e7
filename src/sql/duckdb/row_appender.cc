#include "sql/duckdb/row_appender.h"

#include <algorithm>

namespace lade::duck {

RowAppender::RowAppender(Session& session, const std::string& target, std::vector<LogicalType> types)
    : columns_(types.size()), chunk_(C().create_data_chunk(types.data(), types.size())) {
  const std::string sql = "INSERT INTO " + target + " SELECT * FROM _stg_rows";
  Check(C().appender_create_query(session.handle(), sql.c_str(), types.size(), types.data(), "_stg_rows", nullptr,
                                  appender_.address()));
}

// Destroying an appender would write what it still holds.
RowAppender::~RowAppender() { C().appender_clear(appender_.get()); }

void RowAppender::TakeAll(HeldRows& held) {
  gathered_bytes_ += held.bytes();
  std::vector<Vector> vectors(columns_);
  while (const int64_t count = std::min(kVectorSize, held.rows())) {
    C().data_chunk_reset(chunk_.get());
    for (size_t i = 0; i < columns_; ++i) vectors[i] = C().data_chunk_get_vector(chunk_.get(), i);
    held.Fill(0, count, vectors, 0);
    C().data_chunk_set_size(chunk_.get(), static_cast<Index>(count));
    Check(C().append_data_chunk(appender_.get(), chunk_.get()));
    held.Drop(count);
  }
  // The appender counts rows only, however wide they are.
  constexpr int64_t kMostGathered = int64_t{128} << 20U;
  if (gathered_bytes_ > kMostGathered) Flush();
}

void RowAppender::Flush() {
  gathered_bytes_ = 0;
  Check(C().appender_flush(appender_.get()));
}

void RowAppender::Check(State state) const {
  if (state == 0) return;
  ThrowIfSet(C().appender_error_data(appender_.get()));
  throw Error("DuckDB", "it did not take the rows");
}

}  // namespace lade::duck

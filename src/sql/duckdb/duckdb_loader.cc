#include "sql/duckdb/duckdb_loader.h"

#include <arrow/array.h>
#include <arrow/util/byte_size.h>

#include <optional>

#include "base/arrow_size.h"
#include "io/duckdb/vectors.h"
#include "sql/duckdb/group_inserter.h"
#include "sql/duckdb/row_appender.h"

namespace lade::duck {
namespace {

struct Block : Payload {
  FittedTable table;
};

// Holds rows until there is a row group for each thread. Those that are too few, or too large to hold, are appended.
class Loader : public BulkLoader {
 public:
  Loader(Session& session, std::string target, const std::vector<Column>& columns, size_t threads)
      : session_(session), target_(std::move(target)), threads_(static_cast<int64_t>(threads)) {
    for (const Column& column : columns) types_.push_back(owners_.emplace_back(LogicalTypeOf(column.type)).get());
  }

  std::unique_ptr<Payload> Encode(FittedTable rows) const override {
    auto payload = std::make_unique<Block>();
    for (const TypedArray& column : rows.columns) {
      payload->bytes += static_cast<size_t>(kBytesPerArray + arrow::util::TotalBufferSize(*column.array));
    }
    payload->table = std::move(rows);
    return payload;
  }

  void Send(std::unique_ptr<Payload> payload) override {
    held_->Add(std::move(static_cast<Block&>(*payload).table), static_cast<int64_t>(payload->bytes));
    if (!IsWorthHolding()) return AppendAll();
    while (held_->rows() >= threads_ * kRowGroupRows) InsertGroups(threads_ * kRowGroupRows);
  }

  void Finish() override {
    held_->rows() > kRowGroupRows ? InsertGroups(held_->rows()) : AppendAll();
    if (appender_) appender_->Flush();
  }

 private:
  bool IsWorthHolding() const {
    constexpr int64_t kMostRowBytes = 512;
    // However few bytes its values have, DuckDB sets a block aside for each column on each thread.
    constexpr size_t kMostColumns = 128;
    return threads_ > 1 && types_.size() <= kMostColumns && held_->bytes() <= held_->rows() * kMostRowBytes;
  }

  void AppendAll() {
    if (held_->rows() == 0) return;
    if (!appender_) appender_.emplace(session_, target_, types_);
    appender_->TakeAll(*held_);
  }

  void InsertGroups(int64_t rows) {
    // It has earlier rows.
    if (appender_) appender_->Flush();
    if (!inserter_) inserter_.emplace(session_, target_, types_, held_);
    inserter_->Take(rows);
  }

  Session& session_;
  std::string target_;
  int64_t threads_;
  std::vector<OwnedType> owners_;
  std::vector<LogicalType> types_;
  std::shared_ptr<HeldRows> held_ = std::make_shared<HeldRows>();
  std::optional<RowAppender> appender_;
  std::optional<GroupInserter> inserter_;
};

}  // namespace

std::unique_ptr<BulkLoader> OpenLoader(Session& session, std::string target, const std::vector<Column>& columns,
                                       size_t threads) {
  return std::make_unique<Loader>(session, std::move(target), columns, threads);
}

}  // namespace lade::duck

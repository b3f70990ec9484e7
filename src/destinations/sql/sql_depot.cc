#include "destinations/sql/sql_depot.h"

#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/arrow_status.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "destinations/sql/control_tables.h"
#include "destinations/sql/lanes.h"
#include "io/packing.h"

namespace lade {
namespace {

// A shared table is named _stg_LOAD_RUN_TABLE, the last two by a hash.
constexpr std::string_view kPrefix = "_stg_";
constexpr const char* kTag = "_stg_attempt";

struct SharedRows {
  std::string table;  // Ready for use in statements.
  int64_t rows = 0;
};

struct Parcel {
  int64_t tag = 0;
  std::vector<SharedRows> tables;  // As in the plan.
};

std::string ShortHash(const std::string& text) { return Hex(HashOf(text)).substr(0, 12); }

// By position, since the load may write a column under the name of a stand-in.
std::vector<Column> SharedColumns(std::vector<Column> columns, const Dialect& dialect) {
  for (size_t i = 0; i < columns.size(); ++i) {
    columns[i].name = dialect.Fold(fmt::format("c{}", i + 1));
    columns[i].nullable = true;
    columns[i].sequence.clear();
  }
  return columns;
}

// Every attempt may try at the same time.
void MakeUnlessThere(const std::function<bool()>& is_there, const std::function<void()>& make) {
  if (is_there()) return;
  try {
    make();
  } catch (const Error&) {
    if (!is_there()) throw;
  }
}

class SharedWriter : public SplitWriter {
 public:
  SharedWriter(Connection& connection, const LoadPlan& plan, const TableName& stem, int64_t tag)
      : connection_(connection), parcel_{tag} {
    connection.WorkIn(stem.schema);
    MakeUnlessThere([&] { return connection.catalog().FindSchema(stem.schema).has_value(); },
                    [&] { connection.Execute("CREATE SCHEMA " + connection.dialect().QuoteSchema(stem.schema)); });
    for (const TablePlan& table : plan.tables) {
      parcel_.tables.emplace_back();
      const TableName name{stem.schema, connection.dialect().Fold(stem.name + ShortHash(table.name.ToString()))};
      lanes_.Add(table.columns.empty() ? nullptr : Open(table, name));
    }
    // Without locks, a transaction would have to take turns with the other attempts.
    if (connection.HasLocks()) transaction_.emplace(connection);
  }
  ~SharedWriter() override {
    if (!transaction_) connection_.Rollback();
  }
  SharedWriter(const SharedWriter&) = delete;
  SharedWriter& operator=(const SharedWriter&) = delete;

  std::unique_ptr<EncodedBlock> Encode(FittedBlock block) const override {
    for (FittedTable& table : block.tables) {
      const auto tags = Unwrap(arrow::MakeArrayFromScalar(arrow::Int64Scalar(parcel_.tag), table.rows));
      table.columns.push_back({Type::Of(Kind::kInt64), tags});
    }
    return lanes_.Encode(std::move(block.tables));
  }

  void Write(std::unique_ptr<EncodedBlock> block) override { lanes_.Write(std::move(block)); }

  std::string Finish() override {
    lanes_.Finish();
    if (transaction_) transaction_->Commit();
    for (size_t i = 0; i < parcel_.tables.size(); ++i) parcel_.tables[i].rows = lanes_.rows(i);
    return Pack(parcel_);
  }

 private:
  std::unique_ptr<BulkLoader> Open(const TablePlan& table, const TableName& name) {
    const Dialect& dialect = connection_.dialect();
    std::vector<Column> columns;
    std::ranges::transform(table.columns, std::back_inserter(columns), &ColumnPlan::column);
    columns = SharedColumns(std::move(columns), dialect);
    columns.push_back({dialect.Fold(kTag), Type::Of(Kind::kInt64)});
    const Dialect::Staging shared = dialect.SharedTable(name);
    MakeUnlessThere([&] { return !connection_.catalog().NamesIn(name.schema, name.name).empty(); },
                    [&] {
                      for (const std::string& statement : dialect.CreateStaging(shared, {.added = columns})) {
                        connection_.Execute(statement);
                      }
                    });
    parcel_.tables.back().table = shared.name;
    return connection_.OpenBulk(shared.name, std::move(columns));
  }

  Connection& connection_;
  Parcel parcel_;
  std::optional<Transaction> transaction_;
  Lanes lanes_{[](size_t) {}};
};

class SqlDepot : public Depot {
 public:
  SqlDepot(Connector connector, ConnectOptions options, std::string control_schema, const LoadRequest& request)
      : connector_(std::move(connector)),
        options_(std::move(options)),
        control_schema_(std::move(control_schema)),
        load_(AsciiLower(request.load_id)),
        run_(ShortHash(Pack(request.pipeline, request.run_id))) {}

  std::unique_ptr<SplitWriter> Stage(const LoadPlan& plan, const Attempt& attempt) override {
    connection_ = connector_(options_);
    const TableName stem{ResolveSchema(*connection_, control_schema_), fmt::format("{}{}_{}_", kPrefix, load_, run_)};
    return std::make_unique<SharedWriter>(*connection_, plan, stem, attempt.tag);
  }

  // An earlier load of this run is over too. If it is not, it misses its rows and fails.
  void Clear() override {
    const std::unique_ptr<Connection> connection = connector_(options_);
    const std::string schema = ResolveSchema(*connection, control_schema_);
    if (!connection->catalog().FindSchema(schema)) return;
    for (const std::string& name : connection->catalog().NamesIn(schema, std::string(kPrefix))) {
      const std::vector<std::string> parts = Split(AsciiLower(name.substr(kPrefix.size())), '_');
      if (parts.size() == 3 && parts[0].size() == load_.size() &&
          (parts[0] == load_ || (parts[1] == run_ && parts[0] < load_) ||
           IsIdOlderThan(parts[0], kLongestSpreadLoad))) {
        connection->Execute("DROP TABLE " + connection->dialect().Qualify({schema, name}));
      }
    }
  }

 private:
  Connector connector_;
  ConnectOptions options_;
  std::string control_schema_;
  std::string load_;
  std::string run_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace

std::unique_ptr<Depot> MakeSqlDepot(Connector connector, ConnectOptions options, std::string control_schema,
                                    const LoadRequest& request) {
  return std::make_unique<SqlDepot>(std::move(connector), std::move(options), std::move(control_schema), request);
}

int64_t InsertParcels(Connection& connection, const std::vector<std::string>& parcels, size_t table,
                      const std::string& into, const std::vector<Column>& columns) {
  constexpr size_t kTagsPerStatement = 10'000;
  const Dialect& dialect = connection.dialect();
  SharedRows staged;
  std::vector<int64_t> tags;
  for (const std::string& packed : parcels) {
    const auto parcel = Unpack<Parcel>(packed);
    const SharedRows& rows = parcel.tables.at(table);
    if (rows.rows == 0) continue;
    staged = {rows.table, staged.rows + rows.rows};
    tags.push_back(parcel.tag);
  }
  if (tags.empty()) return 0;

  const bool has_identity = std::ranges::any_of(columns, [](const Column& column) { return !column.sequence.empty(); });
  if (has_identity) connection.Execute(dialect.TakeIdentities(into, true));
  int64_t found = 0;
  for (size_t i = 0; i < tags.size(); i += kTagsPerStatement) {
    const std::string rows =
        fmt::format("FROM {} WHERE {} IN ({})", staged.table, dialect.Quote(dialect.Fold(kTag)),
                    fmt::join(std::span(tags).subspan(i, std::min(kTagsPerStatement, tags.size() - i)), ", "));
    found += ParseWhole(connection.QueryValue("SELECT count(*) " + rows).value_or("")).value_or(0);
    connection.Execute(fmt::format("INSERT INTO {} ({}){} SELECT {} {}", into, dialect.QuoteAll(NamesOf(columns)),
                                   dialect.OverrideIdentity(),
                                   dialect.QuoteAll(NamesOf(SharedColumns(columns, dialect))), rows));
  }
  if (has_identity) connection.Execute(dialect.TakeIdentities(into, false));
  if (found != staged.rows) {
    throw Error("table " + staged.table,
                fmt::format("executors staged {} there, and it holds {}", Counted(staged.rows, "row"), Grouped(found)),
                "run again: the server has restarted, or someone has changed that table");
  }
  return found;
}

}  // namespace lade

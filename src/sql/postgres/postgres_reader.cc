#include "sql/postgres/postgres_reader.h"

#include <fmt/format.h>

#include "base/interrupt.h"
#include "sql/postgres/copy_encoder.h"
#include "sql/postgres/link.h"
#include "sql/postgres/postgres.h"
#include "sql/postgres/source_types.h"

namespace lade::postgres {
namespace {

constexpr const char* kTablesQuery = R"(
SELECT nspname, relname, relkind NOT IN ('r', 'p') OR relispartition
    OR EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_' AND nspname <> 'information_schema' ORDER BY 1, 2)";

class PostgresReader : public DatabaseReader {
 public:
  PostgresReader(ConnectionSpec spec, ConnectOptions options, const std::string& snapshot)
      : spec_(std::move(spec)), options_(std::move(options)), session_(OpenSession(spec_, options_)) {
    session_->Execute(kSpellingSettings);
    session_->Execute("SET idle_in_transaction_session_timeout = 0");
    if (snapshot.empty()) return;
    Begin();
    session_->Execute("SET TRANSACTION SNAPSHOT " + dialect().Literal(snapshot));
  }

  Connection& connection() override { return *session_; }

  std::vector<ListedTable> Tables() override {
    std::vector<ListedTable> tables;
    for (const SqlRow& row : session_->Query(kTablesQuery)) {
      tables.push_back({{TextAt(row, 0), TextAt(row, 1)}, TruthAt(row, 2)});
    }
    return tables;
  }

  std::vector<std::string> ColumnNames(const TableName& table) override {
    return List(fmt::format(
        "SELECT attname FROM pg_attribute WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
        OidOf(table)));
  }

  std::vector<std::string> KeyOf(const TableName& table) override {
    return List(fmt::format(
        "SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey) "
        "WHERE conrelid = {} AND contype = 'p' ORDER BY array_position(conkey, attnum)",
        OidOf(table)));
  }

  std::vector<SourceColumn> Describe(const std::string& from, const std::vector<std::string>& names) override {
    const std::string sql =
        fmt::format("SELECT {} FROM {} LIMIT 0", names.empty() ? "*" : dialect().QuoteAll(names), from);
    const Reply reply(PQexecParams(link(), sql.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0), PQclear);
    if (PQresultStatus(reply.get()) != PGRES_TUPLES_OK) Fail(link(), reply.get());
    std::vector<SourceColumn> columns;
    columns.reserve(static_cast<size_t>(PQnfields(reply.get())));
    for (int i = 0; i < PQnfields(reply.get()); ++i) {
      columns.push_back(
          types_.ColumnOf(PQfname(reply.get(), i), PQftype(reply.get(), i), PQfmod(reply.get(), i), Transfer::kBinary));
    }
    return columns;
  }

  bool IsStoredInOrderOf(const TableName& table, const std::string& column) override {
    return session_
        ->QueryValue(fmt::format(
            "SELECT 1 FROM pg_stats WHERE schemaname = {} AND tablename = {} AND attname = {} AND correlation > 0.9",
            dialect().Literal(table.schema), dialect().Literal(table.name), dialect().Literal(column)))
        .has_value();
  }

  std::string BeginSnapshot() override {
    if (!has_snapshot_) Begin();
    return {};
  }

  std::string ShareSnapshot() override { return session_->QueryValue("SELECT pg_export_snapshot()").value_or(""); }

  std::unique_ptr<DatabaseReader> Join() override {
    return has_snapshot_ ? OpenReader(spec_, options_, ShareSnapshot()) : nullptr;
  }

  void Select(const std::string& sql, const Take& take) override {
    const Reply started(PQexec(link(), ("COPY (" + sql + ") TO STDOUT (FORMAT binary)").c_str()), PQclear);
    if (PQresultStatus(started.get()) != PGRES_COPY_OUT) Fail(link(), started.get());
    RawRows rows;
    for (bool is_first = true;; is_first = false) {
      char* message = nullptr;
      const int size = PQgetCopyData(link(), &message, 0);
      if (size < 0) break;
      const std::unique_ptr<char, decltype(&PQfreemem)> owner(message, PQfreemem);
      std::string_view row(message, static_cast<size_t>(size));
      if (is_first) TakeBytes(row, kBinaryCopyHeader.size());
      if (row.empty() || row == kBinaryCopyTrailer) continue;
      if (rows.rows++ == 0) rows.bytes.reserve(RawRows::kFullBytes + (RawRows::kFullBytes / 16));
      rows.bytes += row;
      if (rows.bytes.size() >= RawRows::kFullBytes) take(std::exchange(rows, {}));
    }
    while (const Reply reply{PQgetResult(link()), PQclear}) {
      if (PQresultStatus(reply.get()) != PGRES_COMMAND_OK) Fail(link(), reply.get());
    }
    if (rows.rows > 0) take(std::move(rows));
  }

 private:
  PGconn* link() const { return session_->link(); }
  const Dialect& dialect() const { return session_->dialect(); }
  std::string OidOf(const TableName& table) const { return dialect().Literal(dialect().Qualify(table)) + "::regclass"; }

  void Begin() {
    session_->Execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    has_snapshot_ = true;
  }

  std::vector<std::string> List(const std::string& sql) {
    std::vector<std::string> names;
    for (const SqlRow& row : session_->Query(sql)) names.push_back(TextAt(row, 0));
    return names;
  }

  ConnectionSpec spec_;
  ConnectOptions options_;
  std::unique_ptr<Session> session_;
  SourceTypes types_{*session_};
  bool has_snapshot_ = false;
};

}  // namespace

std::unique_ptr<DatabaseReader> OpenReader(const ConnectionSpec& spec, const ConnectOptions& options,
                                           const std::string& snapshot) {
  return std::make_unique<PostgresReader>(spec, options, snapshot);
}

}  // namespace lade::postgres

#pragma once

#include "sql/dialect.h"

namespace lade::postgres {

class PostgresDialect : public Dialect {
 public:
  explicit PostgresDialect(bool has_temporary_tables) : has_temporary_tables_(has_temporary_tables) {}

  const Capabilities& capabilities() const override;
  std::string TypeName(const Type& type) const override;
  std::string Literal(std::string_view text) const override;
  Staging SharedTable(const TableName& table) const override;
  Staging StagingTable(const std::string& schema, const std::string& name) const override;
  std::string CreateIndex(const TableName& table, const std::vector<Column>& columns) const override;
  std::string Analyze(const std::string& staging, const std::vector<std::string>& columns) const override;
  std::string LockAgainstWriters(const TableName& table) const override;
  std::string Now() const override { return "statement_timestamp()"; }
  std::string OverrideIdentity() const override { return " OVERRIDING SYSTEM VALUE"; }
  std::string Empty(const Table& table, ReplaceBy how) const override;

 private:
  bool has_temporary_tables_;
};

}  // namespace lade::postgres

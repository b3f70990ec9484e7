#include "sql/web/deferring_connection.h"

#include <fmt/format.h>

namespace lade::web {

DeferringConnection::DeferringConnection(Service service, const ConnectOptions& options,
                                         std::function<std::unique_ptr<Connection>()> reconnect)
    : PolledConnection(std::move(service)),
      deferred_(*this,
                {.run = std::bind_front(&DeferringConnection::RunNow, this),
                 .run_together = std::bind_front(&DeferringConnection::RunTogether, this),
                 .copy = std::bind_front(&DeferringConnection::CopyWorkingTable, this),
                 .reconnect = std::move(reconnect),
                 .shield = std::bind_front(&DeferringConnection::Shield, this)},
                options) {}

int64_t DeferringConnection::FillThroughWorkingTable(const std::string& table, const std::vector<Column>& columns,
                                                     const std::function<int64_t(const std::string&)>& fill) {
  if (deferred_.ChangesAtOnce(table)) return fill(table);
  const TableName name = NameWorkingTable();
  const Dialect::Staging working = dialect().StagingTable(name.schema, name.name);
  for (const std::string& statement : dialect().CreateStaging(working, {.added = columns})) Execute(statement);
  const int64_t rows = fill(working.name);
  Execute(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", table, dialect().QuoteAll(NamesOf(columns)),
                      working.name));
  return rows;
}

void DeferringConnection::Shield(const std::function<void()>& work) {
  const bool was_interruptible = api().is_interruptible();
  api().set_interruptible(false);
  try {
    work();
  } catch (...) {
    api().set_interruptible(was_interruptible);
    throw;
  }
  api().set_interruptible(was_interruptible);
}

}  // namespace lade::web

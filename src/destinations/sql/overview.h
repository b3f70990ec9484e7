#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/plan.h"
#include "sql/connection.h"

namespace lade {

// What a database's control tables say, over all its schemas. Times are in UTC.
struct Overview {
  struct Receipt {
    std::string loaded_at, table, mode, pipeline, run_id, load_id;
    int64_t rows = 0;
    int64_t quarantined = 0;  // Negative if unknown.
  };
  struct Position {
    std::string pipeline, table, updated_at;
    int64_t files = 0;
    std::string key, entry;  // Of a cursor or a place in a log.
  };
  struct Quarantine {
    std::string table;
    int64_t waiting = 0;
    int64_t superseded = 0;
  };
  struct Pending {
    std::string pipeline, table, changes;
  };

  std::vector<Receipt> loads;  // Newest first.
  std::vector<Position> positions;
  std::vector<Quarantine> quarantines;
  std::vector<Pending> pending;
};

Overview ReadOverview(Connection& connection, size_t most_loads);

// A table with a quarantine, and what replaying that takes.
struct Quarantined {
  TableJob job;
  std::string control_schema;
};
std::optional<Quarantined> FindQuarantined(Connection& connection, TableName table);

}  // namespace lade

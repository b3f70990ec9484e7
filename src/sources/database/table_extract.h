#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "sources/database/row_feed.h"
#include "sources/source.h"

namespace lade {

// A table or a query to read.
struct ReadTable {
  std::string id;  // What rules and positions know it by.
  TableName name;  // Empty for a query.
  std::string from;
  std::vector<std::string> columns;
};

// What the extracts of one source share.
struct DatabaseContext {
  DatabaseSourceSpec spec;
  Snapshot snapshot;
  std::set<std::string> shared_tables;  // Several targets take them, so their rows are kept rather than read again.
  std::map<std::string, std::shared_ptr<QueryRows>> kept_rows;  // By their queries.
};

// Columns that go with every row, given their number.
using AddColumns = std::function<std::vector<BlockColumn>(size_t rows)>;

// The tables' rows in the source's snapshot: all of them, or those that the request's cursor asks for.
std::unique_ptr<Extract> ExtractTables(DatabaseContext& context, std::vector<ReadTable> tables,
                                       const ExtractRequest& request, AddColumns added = {});

// Opens a session in the snapshot of that name, unless the name is empty.
using JoinSnapshot = std::function<std::unique_ptr<DatabaseReader>(const std::string& name)>;

// For one split at a time.
std::unique_ptr<SplitReader> MakeTableSplitReader(DatabaseSourceSpec spec, JoinSnapshot join);

}  // namespace lade

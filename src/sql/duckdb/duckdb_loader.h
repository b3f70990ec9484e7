#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/duckdb/database.h"
#include "sql/connection.h"

namespace lade::duck {

// `target` is the table with its list of columns, ready to follow INSERT INTO. Up to `threads` insert at once.
std::unique_ptr<BulkLoader> OpenLoader(Session& session, std::string target, const std::vector<Column>& columns,
                                       size_t threads);

}  // namespace lade::duck

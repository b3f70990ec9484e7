#pragma once

#include <memory>

#include "model/pipeline.h"
#include "sql/reader.h"

namespace lade {

// The one place that knows how each vendor's database is read.
std::unique_ptr<DatabaseReader> OpenDatabaseReader(const ConnectionSpec& spec, ConnectOptions options,
                                                   const std::string& snapshot = {});

}  // namespace lade

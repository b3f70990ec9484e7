#pragma once

#include <memory>

#include "config/connections.h"
#include "config/node.h"
#include "io/store/stores.h"

namespace lade::config {

// The keys of a file source that ParseFileTree reads.
const Keys& FileTreeKeys();

// Finds the store that each path is in: that of the source's connection, of a URL, or of `@id/` before it.
std::shared_ptr<const FileTreeSpec> ParseFileTree(const Node& source, const std::vector<NamedPath>& paths,
                                                  const Connections& connections);

// A local folder, or one in a store.
StorePath ParseFolder(const Located& path, const Connections& connections);

}  // namespace lade::config

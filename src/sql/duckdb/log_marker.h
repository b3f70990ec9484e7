#pragma once

#include <cstddef>
#include <string_view>

namespace lade::duck {

// A checkpoint begins by ending DuckDB's log with a marker. If it is cut short, DuckDB 1.5.1 leaves that there, and a
// second such checkpoint makes a log that later versions refuse to open.
//
// Gives the log's length without the markers at its end whose checkpoints never finished. `headers` is the start of the
// database. A log in another layout than the one that Lade's databases have is left whole.
size_t LengthWithoutDeadMarkers(std::string_view log, std::string_view headers);

}  // namespace lade::duck

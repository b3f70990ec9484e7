#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>

namespace lade {

// The bytes of these rows alone, although a slice holds on to all the buffers of what it was cut from.
int64_t BytesOfRows(const arrow::RecordBatch& rows);

}  // namespace lade

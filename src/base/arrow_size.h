#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>

namespace lade {

// What Arrow's objects for one array take, beside its values.
inline constexpr int64_t kBytesPerArray = 512;

// The bytes of these rows alone, although a slice holds on to all the buffers of what it was cut from.
int64_t BytesOfRows(const arrow::RecordBatch& rows);

}  // namespace lade

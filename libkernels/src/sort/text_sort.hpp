// Sorting strings by their bytes.
#pragma once

#include "sort/columns.hpp"

namespace lamina {

/// As argsort_rows does for one row. It takes time in proportion to the bytes that decide the
/// order.
void argsort_texts(const Texts& texts, int64_t count, int64_t* order, uint8_t* is_first);

}  // namespace lamina

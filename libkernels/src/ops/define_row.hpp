// For a function that is a row of the table and something more.
#pragma once

#include "ops/row.hpp"

namespace lamina {

/// What a row would add to a table, so that the caller can change its parameters and body first.
/// Its `directly` runs the row, so a body that does otherwise with just the operands must reset it.
inline Definition define_row(const char* family, const PerTarget<const Row[1]>& row) {
  Table scratch;
  add_rows(scratch, family, row);
  return scratch.find(row[LAM_SIMD_BASELINE][0].name);
}

}  // namespace lamina

// Joins the arrays that threads have built from the chunks of one list.
#pragma once

#include <span>

#include "lamina/array.hpp"

namespace lamina::files::json {

/// Whether it has only what `join_chunks` takes: no union, and no record or list that may be
/// missing.
bool is_joinable(const Array& chunk);

/// The array, type included, that inference gives for all the rows together. Null where the
/// chunks' types differ in more than absent and missing values, so that only inference can tell,
/// and where it would have more than `max_values` values.
Array join_chunks(std::span<const Array> chunks, int64_t max_values);

}  // namespace lamina::files::json

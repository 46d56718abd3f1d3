// Joins tables that threads have built from the chunks of one list.
#pragma once

#include <span>

#include "lamina/array.hpp"

namespace lamina::files::json {

/// Whether it is `N * {…}` with only what `join_tables` takes: no union, and no record or list that
/// may be missing.
bool is_joinable(const Array& table);

/// The array, type included, that inference gives for all the rows together. Null where the
/// tables' types differ in more than absent and missing values, so that only inference can tell.
Array join_tables(std::span<const Array> tables);

}  // namespace lamina::files::json

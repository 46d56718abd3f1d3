// Missing values of any type.
#pragma once

#include "functions/choice.hpp"

namespace lamina {

/// The position of a categorical's NA level, or -1.
int64_t na_level(const Type& type);

/// Bools, true for each item that is missing. A categorical's NA level counts as missing.
Array missing_items(const Items& items);

/// The body of `fill_missing`.
void fill_missing(Call& call);
/// Its short way, for dense numbers and a host number that their type holds.
Array fill_missing_directly(std::span<const lam_value> arguments);

/// The fallback of `equaln`, which serves whatever `equal` does.
bool equaln_on_any_type(Call& call);

}  // namespace lamina

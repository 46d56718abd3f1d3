// Calls on large views of lists, such as `x[:, 1:]`, which must be packed before a kernel can read
// them. That is done a slab of rows at a time, so that it needs little memory.
#pragma once

#include <span>

#include "registry/call.hpp"

namespace lamina {

/// Gives the call its result, or does nothing and returns false. It was made of these arguments.
bool call_by_list_slabs(Call& call, std::span<const lam_value> arguments,
                        std::span<const lam_named> named);

}  // namespace lamina

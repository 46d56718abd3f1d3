// The loop behind lam_convert, for callers whose pieces are too short to look it up each time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lamina/type.h"

namespace lamina {

/// Converts dense numbers, which need no alignment.
using Cast = void (*)(std::byte* to, const std::byte* from, int64_t count);

}  // namespace lamina

/// Null unless a single loop converts these number types, on the SIMD target in use.
LAM_API lamina::Cast lam_private_cast_loop(const lam_type* to_type, const lam_type* from_type);

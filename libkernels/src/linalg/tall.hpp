// The product of many rows with a small matrix. BLAS would clear the result and copy the rows
// first, which for so few columns takes as long as the arithmetic.
#pragma once

#include <cstdint>

#include "engine/numbers.hpp"
#include "linalg/matrix.hpp"

namespace lamina::linalg {

/// The loop pads the rows of `b` to a multiple of this many columns.
inline constexpr int64_t kTallWidth = 32;
/// So many rows of a panel's width, and a row of the panel, just fit sixteen registers.
inline constexpr int64_t kTallHeight = 6;

/// c = a b, where `c` has dense rows and lies apart. `room` holds `b` with its padding. Like BLAS,
/// it rounds a product and its addition as one.
using TallProduct = void (*)(const Matrix& a, const Matrix& b, const Matrix& c, void* room);

/// Null unless the numbers are real floats, and the SIMD target in use has fused multiply-adds.
TallProduct tall_product(Tag tag) noexcept;

}  // namespace lamina::linalg

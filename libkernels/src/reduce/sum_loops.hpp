// Sums of rows of floats that compute their terms in the registers: plain sums, dot products,
// norms, distances and variances. They round as the fold of the stored terms does.
#pragma once

#include "engine/kernel.hpp"
#include "engine/numbers.hpp"
#include "engine/stream.hpp"

namespace lamina {

/// For each row of x, sums a formula of it and the same row of y. `far` says that they come from
/// beyond the caches.
using RowSumLoop = void (*)(std::byte* results, const DenseRows& x, const DenseRows& y,
                            int64_t length, bool far);

/// That of the SIMD target in use, for float32 or float64. Without a summand, it sums x.
RowSumLoop row_sum_loop(Summand summand, Tag tag) noexcept;

}  // namespace lamina

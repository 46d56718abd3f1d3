// The vector loops of reductions that are more than one fold.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/kernel.hpp"
#include "engine/numbers.hpp"

namespace lamina {

/// For each of `count` rows, where it first has its own one of `wanted`, or a NaN. Every row that
/// is not empty has either; an empty one gives 0. Row r is from `offsets[r]` on, and that is 0 for
/// the first.
using Find = void (*)(int64_t* positions, const std::byte* tile, const int64_t* offsets,
                      int64_t count, const std::byte* wanted);

struct ReductionLoops {
  /// By tag, for integers, float32 and float64.
  std::array<Find, kTagLimit> find{};
  /// By tag, for floats and complex numbers: |x - y|^2.
  std::array<Loop, kTagLimit> squared_distance{};
  int64_t (*count_zeros)(const uint8_t* bytes, int64_t count) = nullptr;
  /// Bools as int64.
  Loop widen_bools = nullptr;
};

/// Those of the SIMD target in use.
const ReductionLoops& reduction_loops() noexcept;

/// Where bools first have this value, or `count`. It reads little past that.
int64_t find_bool(const uint8_t* bools, int64_t count, bool wanted) noexcept;

}  // namespace lamina

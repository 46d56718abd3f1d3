// Kernels: loops over dense tiles, each for one list of types.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "lamina/runtime.h"
#include "lamina/support/small_vector.hpp"
#include "lamina/type.h"

namespace lamina {

/// Maps `count` elements. `tiles` has the inputs and then the outputs, each dense, aligned for its
/// type and in the host's byte order. An output may have the very address of an input of its size,
/// unless the kernel is fallible, and overlaps nothing otherwise. Under a missing value lies any
/// value at all. A bool that is read is true unless it is 0; one that is written is 0 or 1.
using Loop = lam_error* (*)(void* context, void* const* tiles, int64_t count);

inline constexpr size_t kTargetCount = LAM_SIMD_NEON + 1;
/// Inputs and outputs together.
inline constexpr size_t kMaxOperands = 8;

/// A loop for each SIMD target, or none.
struct Routine {
  Routine() = default;
  explicit Routine(Loop loop, std::shared_ptr<void> data = nullptr) : context(std::move(data)) {
    loops.fill(loop);
  }

  explicit operator bool() const noexcept { return loops[0] != nullptr; }
  Loop current() const noexcept { return loops[lam_simd_target_id()]; }

  std::array<Loop, kTargetCount> loops{};
  std::shared_ptr<void> context;
  /// For a GPU: a function `formula` of one element, as lamina/support/backend.hpp has it, and the
  /// tag of its `T`; or without a tag, a user's source. Null if there is none.
  const char* formula = nullptr;
  int32_t formula_tag = 0;
  /// Likewise, whether the loop returns an error for an element. Null if it never does.
  const char* refusal = nullptr;
};

/// Which operands must be optional for the results to be.
enum class Optional : uint8_t { kIfAny, kIfAll, kNever, kAlways };

/// The formulas of float32 and float64 that loops other than their own can compute in registers.
/// Those from kAdd on have two operands.
enum class Arithmetic : uint8_t {
  kNone,
  kNegative,
  kAbs,
  kSquare,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide
};

/// Formulas of floats that a sum can compute as it goes. x is the first input, and y the last.
enum class Summand : uint8_t {
  kNone,
  kAbs,               // |x|
  kSquare,            // x * x
  kProduct,           // x * y
  kAbsDifference,     // |x - y|
  kSquaredDifference  // (x - y) * (x - y)
};

struct Kernel {
  /// Concrete element types without `?`: the inputs' and then the outputs'.
  SmallVector<const lam_type*, 4> types;
  size_t input_count = 0;

  /// Its results are missing where any input is.
  Routine plain;
  /// Takes the place of `plain` if an operand is optional, or if there is no `plain`. After the
  /// inputs it has a bool tile for each, true where it is present, and likewise one more after
  /// the outputs for them all.
  Routine aware;
  Optional optional = Optional::kIfAny;  // anything else needs `aware`

  /// Whether `plain` may return an error. The engine then ignores errors that come from missing
  /// values, names the element that failed, and leaves `out` unchanged.
  bool fallible = false;
  /// Whether it must run on the calling thread alone.
  bool serial = false;
  /// Whether a user wrote it, so that it may take any time and call anything.
  bool is_users = false;
  /// Whether `plain` reads only the first element of the tile of a constant.
  bool takes_short_constants = false;
  /// Whether `plain` gives one value whatever its inputs are, and so takes no time to read them.
  bool ignores_inputs = false;
  /// For each element, beyond the time to move it.
  float nanoseconds = 0;
  /// What `plain` computes, to the bit.
  Arithmetic arithmetic = Arithmetic::kNone;
  /// What `plain` computes, apart from the sign of a NaN.
  Summand summand = Summand::kNone;

  size_t output_count() const noexcept { return types.size() - input_count; }
};

/// Whether a kernel's results are optional when this many of its operands are.
inline bool is_optional(const Kernel& kernel, size_t optional_count) noexcept {
  switch (kernel.optional) {
    case Optional::kIfAny: return optional_count > 0;
    case Optional::kIfAll: return optional_count == kernel.input_count;
    default: return kernel.optional == Optional::kAlways;
  }
}

}  // namespace lamina

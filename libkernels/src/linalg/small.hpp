// Loops over runs of small matrices, for which a call of BLAS would cost more than the work.
#pragma once

#include <cstdint>

#include "engine/numbers.hpp"
#include "linalg/matrix.hpp"

namespace lamina::linalg {

/// The greatest extent of a small matrix.
inline constexpr int64_t kSmall = 8;

/// Each loop takes `count` matrices of each operand, with any strides unless it says otherwise.
/// Area are positive, and results lie apart from the inputs. A result depends neither on its
/// neighbours nor on the SIMD target.
struct SmallLoops {
  /// c = a b.
  void (*multiply)(const Matrix& a, const Matrix& b, const Matrix& c, int64_t count);
  /// The same for real floats, where `a` has any number of rows and those of `c` are dense.
  void (*multiply_rows)(const Matrix& a, const Matrix& b, const Matrix& c, int64_t count);
  /// Solves a x = b. False if some `a` is singular.
  bool (*solve)(const Matrix& a, const Matrix& b, const Matrix& x, int64_t count);
  /// The pivots of each `a` as a column, with signs such that their product is its determinant.
  void (*pivots)(const Matrix& a, const Matrix& pivots, int64_t count);
};

/// For a type that `product_tag` gives. Integers have only `multiply`.
const SmallLoops& small_loops(Tag tag) noexcept;

}  // namespace lamina::linalg

// The long sums that BLAS does not take: dot products, pairs of rows, and convolutions.
#pragma once

#include <cstdint>

#include "engine/numbers.hpp"
#include "linalg/matrix.hpp"

namespace lamina::linalg {

/// What is made of two rows. Integers have only the product, and floats only the others.
enum class Pairing : uint8_t {
  kProduct,
  kCityblock,
  kSquaredEuclidean,
  kEuclidean,
  kCosine,  // of rows whose length is 1
};

/// `pair_rows` takes so many columns at a time, and pads the rows of `b` to a multiple of this
/// many.
inline constexpr int64_t kPairingDepth = 128;
inline constexpr int64_t kPairingWidth = 32;

/// Results lie apart from the inputs, and have the same bits on every SIMD target.
struct SumLoops {
  /// The dot products of `count` pairs of dense columns, with `a` conjugated on request.
  void (*dots)(const Matrix& a, const Matrix& b, const Matrix& c, int64_t count, bool conjugates);
  /// c(i, j) is made of row i of `a` and row j of `b`. `room` holds the padded part of `b`.
  /// The rows of `c` are dense, or else its columns.
  void (*pair_rows)(Pairing pairing, const Matrix& a, const Matrix& b, const Matrix& c, void* room);
  /// The part of the full convolution that begins at this place. `x` and `out` have dense rows.
  void (*convolve)(const Matrix& x, const Matrix& filter, const Matrix& out, int64_t row,
                   int64_t column);
};

/// For a type that `product_tag` gives. Complex numbers have only `dots`.
const SumLoops& sum_loops(Tag tag) noexcept;

}  // namespace lamina::linalg

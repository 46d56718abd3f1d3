// A matrix in memory, as the loops of linear algebra and of images see it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "engine/numbers.hpp"

namespace lamina::linalg {

/// A vector is one column, and a scalar has one row too. Strides are in bytes.
struct Matrix {
  std::byte* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
  int64_t step = 0;  // to the next matrix of a run

  std::byte* address(int64_t row, int64_t column) const {
    return data + row * row_stride + column * column_stride;
  }
  template <class T>
  T& at(int64_t row, int64_t column = 0) const {
    return *reinterpret_cast<T*>(address(row, column));
  }

  /// The matrix so many places later in the run.
  Matrix later(int64_t count) const {
    return {data + count * step, rows, columns, row_stride, column_stride, step};
  }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride, step}; }
  /// At most `count` rows, from `first` on.
  Matrix some_rows(int64_t first, int64_t count) const {
    const int64_t kept = count < rows - first ? count : rows - first;
    return {address(first, 0), kept, columns, row_stride, column_stride, step};
  }
  Matrix some_columns(int64_t first, int64_t count) const {
    return transposed().some_rows(first, count).transposed();
  }
};

/// How BLAS and its kin read a matrix: as dense lines, `leading` elements apart.
struct DenseLines {
  bool are_columns;
  int64_t leading;
};

/// Nothing unless the rows or the columns are dense, do not overlap, and are at most `most`
/// elements apart.
inline std::optional<DenseLines> dense_lines(const Matrix& matrix, int64_t size,
                                             int64_t most = INT64_MAX) {
  for (const bool transposed : {false, true}) {
    const Matrix stored = transposed ? matrix.transposed() : matrix;
    const int64_t leading = stored.rows > 1 ? stored.row_stride / size : stored.columns;
    if ((stored.column_stride == size || stored.columns == 1) && leading >= stored.columns &&
        leading <= most) {
      return DenseLines{transposed, leading};
    }
  }
  return {};
}

/// Tables of loops are in the order float32, float64, complex64, complex128, and then the integers
/// of 32 and of 64 bits, whose sign makes no difference to a sum of products.
constexpr size_t loop_position(Tag tag) {
  return (is_integer(tag) ? 4 : is_complex(tag) ? 2 : 0) + (size_of(real_tag(tag)) == 8 ? 1 : 0);
}

/// Copies the elements of `from`, of `size` bytes, to the top left of `to`, on the calling thread.
void copy_matrix(const Matrix& to, const Matrix& from, int64_t size);

}  // namespace lamina::linalg

// Products of strided arrays of numbers: the choice among BLAS and Lamina's own loops.
#pragma once

#include "lamina/expr.hpp"
#include "linalg/batch.hpp"
#include "linalg/loops.hpp"

namespace lamina::linalg {

/// As matmul has it, for operands whose inner extents agree. The result has their common type, and
/// may be `room`.
Array matrix_product(const Array& x1, const Array& x2, const Array& room = {});

/// The sums of products along the last axis, whose extents agree, in the type that `product_tag`
/// gives for the operands.
Array dot_products(const Array& x1, const Array& x2, bool conjugates_first);

/// Fills a batch's output, operand 2, from each row of input 0 with each row of input 1, or with
/// each of its columns. Rows are not empty.
void pair_all_rows(const MatrixBatch& batch, Pairing pairing, bool with_columns);

/// What `convert` would give.
inline Expr converted(const Array& x, Tag tag) {
  return tag_of(x) == tag ? Expr(x) : Expr::call("astype", {x, Type::primitive(tag)});
}

/// The dot products of operands of any layout, ragged too, along an axis that is counted from the
/// end. It stores neither their conversions nor the products.
Array sum_of_products(const Array& x1, const Array& x2, int64_t axis, bool conjugates_first);

}  // namespace lamina::linalg

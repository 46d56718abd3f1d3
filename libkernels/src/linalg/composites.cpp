// Functions of vectors and matrices that are made of others, and so run wherever those do.
#include <algorithm>
#include <array>
#include <vector>

#include "engine/apply.hpp"
#include "lamina/expr.hpp"
#include "lamina/support/guard.hpp"
#include "linalg/define.hpp"
#include "linalg/factorisations.hpp"
#include "linalg/functions.hpp"

namespace lamina::linalg {
namespace {

Results cross(const Arguments& in) {
  const int64_t axis = in.call.integer("axis");
  const auto components = [axis](const Array& x, const char* name) {
    std::vector<Key> key(normalize_axis(axis, x.ndim()), Slice{});
    if (x.shape()[key.size()] != 3) {
      fail(LAM_ERROR_VALUE, "{} must have the extent 3 along axis {}, but has the shape {}", name,
           axis, describe_shape(x.shape()));
    }
    key.emplace_back(0);
    std::array<Array, 3> parts;
    for (size_t i = 0; i < 3; ++i) {
      key.back() = i;
      parts[i] = x.index(key);
    }
    return parts;
  };
  const std::array<Array, 3> a = components(in.x, "x1");
  const std::array<Array, 3> b = components(in.y, "x2");
  const auto minor = [&](size_t i, size_t j) {
    return Expr::call("subtract",
                      {Expr::call("multiply", {a[i], b[j]}), Expr::call("multiply", {a[j], b[i]})});
  };
  const std::array<Expr, 3> minors{minor(1, 2), minor(2, 0), minor(0, 1)};
  Ints shape(minors[0].shape());
  if (std::ranges::find(shape, LAM_RAGGED) != shape.end()) {
    const std::array<Array, 3> parts{minors[0], minors[1], minors[2]};
    return {call("stack", {Value::arrays(parts), axis})};
  }
  std::vector<Key> key(normalize_axis(axis, minors[0].ndim() + 1), Slice{});
  shape.insert_at(key.size(), 3);
  Array result =
      new_array(minors[0].dtype().get(), std::span<const int64_t>(shape), processor_of(in.x));
  key.emplace_back(0);
  for (size_t i = 0; i < 3; ++i) {
    key.back() = i;
    minors[i].store(result.index(key));
  }
  return {result};
}

Results diagonal(const Arguments& in) {
  require_dimensions(in.x, 2, "x");
  return {diagonals_of(in.x, in.call.integer("offset")).copy()};
}

Results matrix_power(const Arguments& in) {
  const int64_t order = square_order(in.x, "x");
  if (order == LAM_RAGGED) {
    fail(LAM_ERROR_VALUE, "x has the shape {}, which is ragged where it must be fixed; use pad",
         describe_shape(in.x.shape()));
  }
  const int64_t n = in.call.integer("n");
  if (n == 0) {
    return {apply("add",
                  {call("zeros_like", {in.x}), identity(order, tag_of(in.x), processor_of(in.x))})};
  }
  if (n == 1) return {in.x.copy()};
  Array square = n < 0 ? call("inv", {in.x}) : in.x;
  Array product;
  for (uint64_t left = n < 0 ? 0 - static_cast<uint64_t>(n) : n;; left /= 2) {
    if (left % 2 != 0) product = product ? call("matmul", {product, square}) : square;
    if (left == 1) return {product};
    square = call("matmul", {square, square});
  }
}

Results matrix_rank(const Arguments& in) {
  require_dimensions(in.x, 2, "x");
  check_rtol(in.y);
  return {call("count_nonzero", {above_cutoff(in.x, singular_values(in.x), in.y), -1})};
}

}  // namespace

void add_composites(Table& table) {
  define_portable(
      table, kLinearAlgebra,
      {.name = "cross",
       .description = "The cross products of the vectors of three elements along an axis.",
       .parameters = {operand("x1"), operand("x2"), keyword("axis", kAcceptsInt) = -1},
       .cores = {Core::kLifted, Core::kLifted},
       .body = cross,
       .signature = "... * 3 * {0}, ... * 3 * {0} -> ... * 3 * {0}",
       .types = kNumbers});
  define_portable(
      table, kLinearAlgebra,
      {.name = "diagonal",
       .description = "A copy of each matrix's diagonal, which a positive offset moves up.",
       .parameters = {operand("x"), parameter("offset", kAcceptsInt) = 0},
       .cores = {Core::kMatrix},
       .body = diagonal,
       .signature = "... * M * N * {0} -> ... * K * {0}",
       .types = kBool | kNumbers});
  define_portable(
      table, kLinearAlgebra,
      {.name = "matrix_power",
       .description = "The product of n copies of each matrix, or of -n of its inverse.",
       .parameters = {operand("x"), parameter("n", kAcceptsInt)},
       .cores = {Core::kLifted},
       .body = matrix_power,
       .signature = "... * N * N * {0} -> ... * N * N * {0}",
       .types = kBool | kNumbers});
  define_portable(
      table, kLinearAlgebra,
      {.name = "matrix_rank",
       .description = "How many singular values are above rtol times the greatest.",
       .parameters = {operand("x"), keyword("rtol", kAcceptsNumber | kAcceptsArray) = Value()},
       .cores = {Core::kMatrix, Core::kScalar},
       .body = matrix_rank,
       .signature = "... * M * N * {0} -> ... * int64"});
}

}  // namespace lamina::linalg

// LAPACK's factorisations, and least squares.
#include "linalg/factorisations.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "engine/apply.hpp"
#include "engine/host.hpp"
#include "lamina/support/guard.hpp"
#include "linalg/blas.hpp"
#include "linalg/define.hpp"
#include "linalg/functions.hpp"
#include "linalg/multiply.hpp"
#include "linalg/on_device.hpp"

namespace lamina::linalg {
namespace {

/// The extents of an array's matrices, as LAPACK takes them.
struct Shape {
  blas::Int rows;
  blas::Int columns;

  explicit Shape(const Array& x, const char* name = "x") {
    require_dimensions(x, 2, name);
    rows = lapack_extent(extent(x, -2));
    columns = lapack_extent(extent(x, -1));
  }
  blas::Int least() const { return std::min(rows, columns); }
  double flops() const { return factorisation_flops(rows, columns); }
};

/// Sets what lies above the diagonal to zero, or what lies below. Rows or columns are dense.
void clear_triangle(const Matrix& matrix, bool above, int64_t size) {
  if (matrix.row_stride != size) return clear_triangle(matrix.transposed(), !above, size);
  for (int64_t j = 0; j < matrix.columns; ++j) {
    const int64_t first = above ? 0 : std::min(j + 1, matrix.rows);
    const int64_t end = above ? std::min(j, matrix.rows) : matrix.rows;
    std::memset(matrix.address(first, j), 0, (end - first) * size);
  }
}

template <class Real>
bool is_finite(const std::byte* data, int64_t bytes) {
  const std::span parts(reinterpret_cast<const Real*>(data), bytes / sizeof(Real));
  return std::ranges::all_of(parts, [](Real part) { return std::isfinite(part); });
}

/// On a NaN or an infinity, LAPACK's iterations may not end, or may end with no sign of trouble.
Matrix checked_finite(const LapackItem& item, const Matrix& dense, const char* fault = kNotFinite) {
  const Tag tag = item.batch.tag();
  const auto test = real_tag(tag) == LAM_TAG_FLOAT32 ? is_finite<float> : is_finite<double>;
  if (!test(dense.data, dense.rows * dense.columns * size_of(tag))) {
    item.batch.fail_at(item.position, fault);
  }
  return dense;
}

/// A copy of the one triangle of a Hermitian matrix that is read.
Matrix triangle_of(const LapackItem& item, bool upper) {
  const Matrix a = item.copy_of(0);
  clear_triangle(a, !upper, size_of(item.batch.tag()));
  return checked_finite(item, a);
}

/// For the unitary factor of an empty matrix.
void fill_with_identities(const Array& matrices) {
  if (element_count(matrices.shape()) == 0) return;
  matrices.assign(identity(extent(matrices, -1), tag_of(matrices), processor_of(matrices)));
}

Results cholesky(const Arguments& in) {
  const blas::Int n = lapack_extent(square_order(in.x, "x"));
  const bool upper = in.call.flag("upper");
  MatrixBatch batch(inexact_tag(in.common()), {{in.x, 2}});
  const Array factors = batch.add_output(batch.tag(), {n, n});
  if (n == 0) return {factors};
  if (batch.device()) {
    cholesky_on_device(batch, upper);
    return {factors};
  }
  for_each_lapack_item(batch, factorisation_flops(n, n), [&](const LapackItem& item) {
    const Matrix a = triangle_of(item, upper);
    item.check(item.lapack.cholesky(n, a.data, upper), kIndefinite);
    // Not every LAPACK stops at the NaN that an overflow leads to.
    item.store(1, checked_finite(item, a, kIndefinite));
  });
  return {factors};
}

Results qr(const Arguments& in) {
  const Shape shape(in.x);
  const bool is_complete = word_argument(in.call, "mode", {"reduced", "complete"}) == 1;
  const blas::Int inner = is_complete ? shape.rows : shape.least();
  MatrixBatch batch(inexact_tag(in.common()), {{in.x, 2}});
  const int64_t size = size_of(batch.tag());
  const Array q = batch.add_output(batch.tag(), {shape.rows, inner});
  const Array r = batch.add_output(batch.tag(), {inner, shape.columns});
  if (shape.least() == 0) {
    fill_with_identities(q);
    return {q, r};
  }
  if (batch.device()) {
    qr_on_device(batch);
    return {q, r};
  }
  for_each_lapack_item(batch, 4 * shape.flops(), [&](const LapackItem& item) {
    const Matrix a = item.room(shape.rows, std::max(shape.columns, inner));
    const Matrix scales = item.room(shape.least(), 1);
    copy_matrix(a, item.operand(0), size);
    item.check(item.lapack.reflect(shape.rows, shape.columns, a.data, scales.data), kDiverges);
    item.store(2, a);
    clear_triangle(item.operand(2), false, size);
    item.check(item.lapack.expand(shape.rows, inner, shape.least(), a.data, scales.data),
               kDiverges);
    item.store(1, a);
  });
  return {q, r};
}

Results decompose_singular(const Array& x, bool is_full) {
  const Shape shape(x);
  MatrixBatch batch(inexact_tag(tag_of(x)), {{x, 2}});
  const blas::Int u_columns = is_full ? shape.rows : shape.least();
  const blas::Int vh_rows = is_full ? shape.columns : shape.least();
  const Array u = batch.add_output(batch.tag(), {shape.rows, u_columns});
  const Array values = batch.add_output(real_tag(batch.tag()), {shape.least()});
  const Array vh = batch.add_output(batch.tag(), {vh_rows, shape.columns});
  if (shape.least() == 0) {
    fill_with_identities(u);
    fill_with_identities(vh);
    return {u, values, vh};
  }
  if (batch.device()) {
    svd_on_device(batch, true);
    return {u, values, vh};
  }
  for_each_lapack_item(batch, 20 * shape.flops(), [&](const LapackItem& item) {
    const Matrix a = checked_finite(item, item.copy_of(0));
    const Matrix left = item.room(shape.rows, u_columns);
    const Matrix right = item.room(vh_rows, shape.columns);
    item.check(item.lapack.svd(shape.rows, shape.columns, a.data, item.operand(2).data, left.data,
                               right.data, is_full),
               kDiverges);
    item.store(1, left);
    item.store(3, right);
  });
  return {u, values, vh};
}

template <bool kWithVectors>
Results eigh(const Arguments& in) {
  const blas::Int n = lapack_extent(square_order(in.x, "x"));
  const bool upper = in.call.flag("upper");
  MatrixBatch batch(inexact_tag(in.common()), {{in.x, 2}});
  Results results{batch.add_output(real_tag(batch.tag()), {n})};
  if (kWithVectors) results.push_back(batch.add_output(batch.tag(), {n, n}));
  if (n == 0) return results;
  if (batch.device()) {
    eigh_on_device(batch, upper, kWithVectors);
    return results;
  }
  for_each_lapack_item(batch, 10 * factorisation_flops(n, n), [&](const LapackItem& item) {
    const Matrix a = triangle_of(item, upper);
    item.check(item.lapack.eigh(n, a.data, item.operand(1).data, upper, kWithVectors), kDiverges);
    if (kWithVectors) item.store(2, a);
  });
  return results;
}

template <bool kWithVectors>
Results eig(const Arguments& in) {
  const blas::Int n = lapack_extent(square_order(in.x, "x"));
  MatrixBatch batch(inexact_tag(in.common()), {{in.x, 2}});
  const Tag complex = promote(batch.tag(), LAM_TAG_COMPLEX64);
  Results results{batch.add_output(complex, {n})};
  if (kWithVectors) results.push_back(batch.add_output(complex, {n, n}));
  if (n == 0) return results;
  for_each_lapack_item(batch, 30 * factorisation_flops(n, n), [&](const LapackItem& item) {
    const Matrix a = checked_finite(item, item.copy_of(0));
    const Matrix vectors = kWithVectors ? item.scratch.matrix(n, n, size_of(complex)) : Matrix{};
    item.check(item.lapack.eig(n, a.data, item.operand(1).data, vectors.data), kDiverges);
    if (kWithVectors) copy_matrix(item.operand(2), vectors, size_of(complex));
  });
  return results;
}

double epsilon_of(Tag tag) {
  return real_tag(tag) == LAM_TAG_FLOAT32 ? std::numeric_limits<float>::epsilon()
                                          : std::numeric_limits<double>::epsilon();
}

/// The fraction of the greatest singular value up to which the others may be only the rounding of
/// a factorisation in this type.
double default_cutoff(const Shape& shape, Tag tag) {
  return std::max(shape.rows, shape.columns) * epsilon_of(tag);
}

Results lstsq(const Arguments& in) {
  const Shape shape(in.x, "x1");
  const int32_t core = require_right_sides(in.x, in.y);
  const blas::Int sides = lapack_extent(core == 1 ? 1 : extent(in.y, -1));
  // In single precision, the default cutoff of a long table would drop good columns. So the work is
  // in double precision, and only the rounding of the data themselves counts beside its own.
  const Tag result = inexact_tag(in.common());
  const Tag tag = promote(result, LAM_TAG_FLOAT64);
  const double cutoff = in.call.is_none("rcond") ? std::max(default_cutoff(shape, tag),
                                                            shape.least() * epsilon_of(result))
                                                 : real_argument(in.call, "rcond");
  if (!(cutoff >= 0 && cutoff < 1)) {
    fail(LAM_ERROR_VALUE, "rcond must be at least 0 and below 1, not {}", cutoff);
  }
  const Array matrices = convert(in.x, tag);
  const Array b = convert(in.y, tag);
  MatrixBatch batch(tag, {{matrices, 2}, {b, core}});
  const int64_t extents[] = {shape.columns, sides};
  const Array solutions = zeroed(batch.add_output(tag, std::span(extents, core)));
  const Array ranks = zeroed(batch.add_output(LAM_TAG_INT64, {}));
  const Array values = batch.add_output(real_tag(tag), {shape.least()});
  const auto solve = [&](const LapackItem& item) {
    const Matrix a = checked_finite(item, item.copy_of(0));
    // LAPACK wants at least one right-hand side.
    const Matrix x = item.room(std::max(shape.rows, shape.columns), std::max(sides, 1));
    std::memset(x.data, 0, x.columns * x.column_stride);
    copy_matrix(x, item.operand(1), size_of(tag));
    checked_finite(item, x, "has a NaN or an infinity in its right-hand side");
    item.check(
        item.lapack.least_squares(shape.rows, shape.columns, std::max(sides, 1), a.data, x.data,
                                  cutoff, item.operand(4).data, &item.operand(3).at<int64_t>(0)),
        kDiverges);
    item.store(2, x);
  };
  if (shape.least() > 0) for_each_lapack_item(batch, 10 * shape.flops(), solve);

  const Array fitted = matrix_product(matrices, core == 1 ? as_columns(solutions) : solutions);
  const Array errors =
      transpose_matrices(apply("subtract", {fitted, core == 1 ? as_columns(b) : b}));
  const Array residuals = convert(dot_products(errors, errors, true), real_tag(result));
  return {convert(solutions, result), core == 1 ? residuals.squeeze({-1}) : residuals, ranks,
          convert(values, real_tag(result))};
}

Results pinv(const Arguments& in) {
  require_dimensions(in.x, 2, "x");
  check_rtol(in.y);
  const Results parts = decompose_singular(in.x, false);
  const Array& values = parts[1];
  const Array rtol =
      in.y ? convert(within_reach(in.y, processor_of(values)), tag_of(values)) : Array();
  const Array weights =
      call("where", {above_cutoff(in.x, values, rtol), apply("divide", {1, values}), 0});
  const Array right = apply("multiply", {conjugated(parts[2]), as_columns(weights)});
  return {matrix_product(transpose_matrices(right), transpose_matrices(conjugated(parts[0])))};
}

}  // namespace

Array singular_values(const Array& x) {
  const Shape shape(x);
  MatrixBatch batch(inexact_tag(tag_of(x)), {{x, 2}});
  Array values = batch.add_output(real_tag(batch.tag()), {shape.least()});
  if (shape.least() == 0) return values;
  if (batch.device()) {
    svd_on_device(batch, false);
    return values;
  }
  for_each_lapack_item(batch, 5 * shape.flops(), [&](const LapackItem& item) {
    const Matrix a = checked_finite(item, item.copy_of(0));
    item.check(item.lapack.svd(shape.rows, shape.columns, a.data, item.operand(1).data, nullptr,
                               nullptr, false),
               kDiverges);
  });
  return values;
}

void check_rtol(const Array& rtol) {
  if (!rtol) return;
  if (is_complex(tag_of(rtol))) fail(LAM_ERROR_TYPE, "rtol must be real, not complex");
  if (host_value(call("all", {apply("greater_equal", {rtol, 0})})).integer == 0) {
    fail(LAM_ERROR_VALUE, "rtol must be at least 0");
  }
}

Array above_cutoff(const Array& x, const Array& values, const Array& rtol) {
  const Array given = rtol ? as_columns(within_reach(rtol, processor_of(values))) : Array();
  const Value factor = given ? Value(given) : default_cutoff(Shape(x), tag_of(values));
  return apply("greater", {values, apply("multiply", {values(ellipsis, Slice{0, 1}), factor})});
}

void add_factorisations(Table& table) {
  const Parameter x = operand("x");
  const Parameter upper = keyword("upper", kAcceptsFlag) = false;
  bool on_devices = true;
  const auto add = [&](const char* name, const char* description, std::vector<Parameter> parameters,
                       Results (*body)(const Arguments&), const char* signature,
                       int64_t output_count = 1, Core second = Core::kAbsent) {
    define(table, kLinearAlgebra,
           {name,
            description,
            std::move(parameters),
            {Core::kMatrix, second},
            body,
            signature,
            kFloats | kComplex,
            output_count,
            on_devices});
  };
  add("cholesky", "The triangular factor of a Hermitian positive definite matrix.", {x, upper},
      cholesky, "... * N * N * {0} -> ... * N * N * {0}");
  add("qr", "Q with orthonormal columns and the upper triangular R whose product is x.",
      {x, parameter("mode", kAcceptsText) = "reduced"}, qr,
      "... * M * N * {0} -> ... * M * K * {0}, ... * K * N * {0}", 2);
  add(
      "svd", "U, the singular values S in descending order, and Vh, for which x is (U * S) @ Vh.",
      {x, parameter("full_matrices", kAcceptsFlag) = true},
      [](const Arguments& in) { return decompose_singular(in.x, in.call.flag("full_matrices")); },
      "... * M * N * {0} -> ... * M * M * {0}, ... * K * {1}, ... * N * N * {0}", 3);
  add(
      "svdvals", "The singular values in descending order.", {x},
      [](const Arguments& in) { return Results{singular_values(in.x)}; },
      "... * M * N * {0} -> ... * K * {1}");
  add("eigh",
      "A Hermitian matrix's eigenvalues in ascending order, and its eigenvectors as columns.",
      {x, upper}, eigh<true>, "... * N * N * {0} -> ... * N * {1}, ... * N * N * {0}", 2);
  add("eigvalsh", "A Hermitian matrix's eigenvalues in ascending order.", {x, upper}, eigh<false>,
      "... * N * N * {0} -> ... * N * {1}");
  add("pinv", "The pseudo-inverse, without singular values up to rtol times the greatest.",
      {x, keyword("rtol", kAcceptsNumber | kAcceptsArray) = Value()}, pinv,
      "... * M * N * {0} -> ... * N * M * {0}", 1, Core::kScalar);
  on_devices = false;
  add("eig", "The complex eigenvalues, and the right eigenvectors as columns of length 1.", {x},
      eig<true>, "... * N * N * {0} -> ... * N * {2}, ... * N * N * {2}", 2);
  add("eigvals", "The complex eigenvalues.", {x}, eig<false>, "... * N * N * {0} -> ... * N * {2}");
  add("lstsq",
      "The least-squares solution of x1 @ result = x2, its squared residuals, and the rank and "
      "singular values of x1.",
      {operand("x1"), operand("x2"), parameter("rcond", kAcceptsNumber) = Value()}, lstsq,
      "... * M * N * {0}, ... * M * K * {0} -> ... * N * K * {0}, ... * K * {1}, ... * int64, "
      "... * L * {1}",
      4, Core::kMatrix);
}

}  // namespace lamina::linalg

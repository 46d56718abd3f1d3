#include "linalg/multiply.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "engine/apply.hpp"
#include "lamina/support/checked.hpp"
#include "linalg/blas.hpp"
#include "linalg/define.hpp"
#include "linalg/on_device.hpp"
#include "linalg/small.hpp"
#include "linalg/tall.hpp"

namespace lamina::linalg {
namespace {

/// The three matrices of one product. A vector on the left is a row.
struct Product {
  Matrix a;
  Matrix b;
  Matrix c;

  Product(const MatrixBatch& batch, int64_t position, bool left_is_vector)
      : a(batch.at(0, position)), b(batch.at(1, position)), c(batch.at(2, position)) {
    if (left_is_vector) {
      a = a.transposed();
      c = c.transposed();
    }
  }

  double flops() const {
    return 2 * static_cast<double>(c.rows * c.columns) * static_cast<double>(a.columns);
  }

  /// Makes a run of products with one right factor a single product, if its rows are evenly spaced.
  bool stack(int64_t count) {
    if (b.step != 0 || (a.rows > 1 && a.step != a.rows * a.row_stride)) return false;
    if (a.rows == 1) a.row_stride = a.step;
    c.row_stride = c.step / c.rows;
    a.rows = c.rows = c.rows * count;
    return true;
  }
};

// ---- BLAS ----

/// Longer extents are split. That keeps them within BLAS's integers, and costs nothing at this
/// size.
constexpr int64_t kLongest = int64_t{1} << 20;

constexpr double kFlopsWorthPolling = 1e8;

/// The matrix itself if BLAS can read it, and otherwise a copy.
blas::Factor factor_of(const Matrix& matrix, int64_t size, Scratch& scratch) {
  if (const auto lines = dense_lines(matrix, size, std::numeric_limits<blas::Int>::max())) {
    return {matrix.data, static_cast<blas::Int>(lines->leading), lines->are_columns};
  }
  const bool transposed = std::abs(matrix.row_stride) < std::abs(matrix.column_stride);
  const Matrix copy = scratch.copy(transposed ? matrix : matrix.transposed(), size);
  return {copy.data, static_cast<blas::Int>(copy.rows), transposed};
}

bool is_transpose(const Matrix& a, const Matrix& b) {
  return a.data == b.data && a.rows == b.columns && a.row_stride == b.column_stride &&
         a.column_stride == b.row_stride;
}

void mirror_lower_triangle(const Matrix& c, int64_t size) {
  constexpr int64_t kStrip = 16;
  for (int64_t first = 0; first < c.rows; first += kStrip) {
    const Matrix strip = c.some_rows(first, kStrip);
    copy_matrix(c.some_columns(first, kStrip).transposed(), strip.some_columns(0, first), size);
    for (int64_t i = first + 1; i < first + strip.rows; ++i) {
      for (int64_t j = first; j < i; ++j) std::memcpy(c.address(j, i), c.address(i, j), size);
    }
  }
}

/// `c` has dense rows, and no extent is past kLongest. Parts after the first add to `c`.
void multiply_part(const blas::Routines& blas, const Matrix& a, const Matrix& b, const Matrix& c,
                   bool adds, bool is_last, int64_t size, Scratch& scratch) {
  const auto m = static_cast<blas::Int>(c.rows);
  const auto n = static_cast<blas::Int>(c.columns);
  const auto k = static_cast<blas::Int>(a.columns);
  const auto stride = static_cast<blas::Int>(m > 1 ? c.row_stride / size : n);
  scratch.rewind();
  const blas::Factor left = factor_of(a, size, scratch);
  if (m > 1 && is_transpose(a, b)) {
    blas.square(m, k, left, c.data, stride, adds);
    if (is_last) mirror_lower_triangle(c, size);
  } else {
    blas.multiply(m, n, k, left, factor_of(b, size, scratch), c.data, stride, adds);
  }
}

/// The most rows or columns of the result, and terms of its sums, for one routine. A product of
/// seconds is cut so that it can be interrupted, into parts that BLAS is no slower on.
std::pair<int64_t, int64_t> largest_part(const Product& product) {
  constexpr double kLeastCut = 2e11;  // flops
  if (product.flops() < kLeastCut) return {kLongest, kLongest};
  // Parts of a symmetric result would take twice the work.
  const int64_t side = is_transpose(product.a, product.b) ? kLongest : 4096;
  const int64_t area = std::min(product.c.rows, side) * std::min(product.c.columns, side);
  constexpr int64_t kTerms = int64_t{1} << 35;
  return {side, std::min(round_up(ceil_div(kTerms, area), 1536), kLongest)};
}

void multiply_with_blas(const blas::Routines& blas, const Product& product, int64_t size,
                        Scratch& scratch) {
  const auto& [a, b, c] = product;
  const auto [side, depth] = largest_part(product);
  // BLAS cannot step from one very long row of the result to the next.
  const int64_t height = c.row_stride / size > std::numeric_limits<blas::Int>::max() ? 1 : side;
  for (int64_t i = 0; i < c.rows; i += height) {
    for (int64_t j = 0; j < c.columns; j += side) {
      for (int64_t p = 0; p < a.columns; p += depth) {
        if (product.flops() > kFlopsWorthPolling) poll_between_routines();
        multiply_part(blas, a.some_rows(i, height).some_columns(p, depth),
                      b.some_rows(p, depth).some_columns(j, side),
                      c.some_rows(i, height).some_columns(j, side), p > 0, p + depth >= a.columns,
                      size, scratch);
      }
    }
  }
}

// ---- The choice ----

/// OpenBLAS's threads wait on each other so often in a tall, narrow product that they gain nothing.
constexpr int64_t kTall = 2048;
constexpr int64_t kNarrow = 128;

void multiply_tall(const MatrixBatch& batch, const Product& like) {
  const int64_t size = size_of(batch.tag());
  const double flops_a_row = like.flops() / static_cast<double>(like.a.rows);
  const auto strip_of = [&](const MatrixTile& tile) {
    Product strip(batch, tile.position, false);
    strip.a = strip.a.some_rows(tile.row, tile.rows);
    strip.c = strip.c.some_rows(tile.row, tile.rows);
    return strip;
  };
  const TallProduct own = like.b.columns > 1 ? tall_product(batch.tag()) : nullptr;
  if (own == nullptr) {
    return for_each_blas_strip(batch, like.a.rows, flops_a_row,
                               [&](const blas::Routines& blas, const MatrixTile& tile) {
                                 multiply_with_blas(blas, strip_of(tile), size, tile.scratch);
                               });
  }
  // Strips of one height, as many for each thread.
  const int64_t strips = round_up(ceil_div(like.a.rows, 512), lam_thread_limit());
  const int64_t height = round_up(ceil_div(like.a.rows, strips), kTallHeight);
  batch.for_each_tile(
      {like.a.rows, 1}, {height, 1}, 2 + flops_a_row / 40, [&](const MatrixTile& tile) {
        const auto [a, b, c] = strip_of(tile);
        own(a, b, c, tile.scratch.matrix(round_up(b.columns, kTallWidth), b.rows, size).data);
      });
}

void multiply_batch(const MatrixBatch& batch, bool left_is_vector) {
  const Tag tag = batch.tag();
  const int64_t size = size_of(tag);
  const Product like(batch, 0, left_is_vector);
  const SmallLoops& small = small_loops(tag);
  const bool is_narrow = like.b.rows <= kSmall && like.b.columns <= kSmall;
  // BLAS overtakes the lanes early with complex numbers.
  if (is_narrow && like.a.rows <= kSmall && (!is_complex(tag) || like.flops() <= 2 * 5 * 5 * 5)) {
    const bool by_rows = is_float(tag) && (like.b.columns > 1 || batch.count() == 1);
    batch.for_each_run(2 + 0.05 * like.flops(), [&](int64_t first, int64_t count) {
      const auto [a, b, c] = Product(batch, first, left_is_vector);
      (by_rows ? small.multiply_rows : small.multiply)(a, b, c, count);
    });
  } else if (is_narrow && is_float(tag)) {
    const Area whole{like.c.rows, 1};
    batch.for_each_tile(whole, {2048, 1}, 2, [&](const MatrixTile& tile) {
      const auto [a, b, c] = Product(batch, tile.position, false);
      small.multiply_rows(a.some_rows(tile.row, tile.rows), b, c.some_rows(tile.row, tile.rows), 1);
    });
  } else if (is_integer(tag)) {
    pair_all_rows(batch, Pairing::kProduct, true);
  } else if (like.a.rows >= kTall && like.b.rows <= kNarrow && like.b.columns <= kNarrow) {
    multiply_tall(batch, like);
  } else {
    for_each_blas_run(batch, like.flops(), [&](const auto& blas, int64_t first, int64_t count) {
      Scratch scratch;
      if (Product whole(batch, first, left_is_vector); count > 1 && whole.stack(count)) {
        return multiply_with_blas(blas, whole, size, scratch);
      }
      for (int64_t position = first; position < first + count; ++position) {
        multiply_with_blas(blas, Product(batch, position, left_is_vector), size, scratch);
      }
    });
  }
}

}  // namespace

Array matrix_product(const Array& x1, const Array& x2, const Array& room) {
  const Tag result = promote(tag_of(x1), tag_of(x2));
  // A GPU multiplies 16-bit floats as they are, and many times faster.
  const Tag tag = is_float(result) && processor_of(x1) ? result : product_tag(result);
  const bool left_is_vector = x1.ndim() == 1;
  const bool right_is_vector = x2.ndim() == 1;
  if (right_is_vector && (left_is_vector || (is_integer(tag) && x1.is(LAM_ARRAY_C_CONTIGUOUS))))
    return convert(dot_products(x1, x2, false), result);
  if (left_is_vector && is_integer(tag)) return matrix_product(transpose_matrices(x2), x1, room);

  MatrixBatch batch(tag, {{x1, left_is_vector ? 1 : 2}, {x2, right_is_vector ? 1 : 2}});
  Ints core;
  if (!left_is_vector) core.push_back(extent(x1, -2));
  if (!right_is_vector) core.push_back(extent(x2, -1));
  const Array product =
      batch.add_output(tag, std::span<const int64_t>(core), tag == result ? room : Array());
  if (extent(x1, -1) == 0) {
    zeroed(product);
  } else if (batch.device() && element_count(product.shape()) > 0) {
    multiply_on_device(left_is_vector ? as_rows(batch.array(0)) : batch.array(0),
                       right_is_vector ? as_columns(batch.array(1)) : batch.array(1), product);
  } else if (element_count(product.shape()) > 0) {
    multiply_batch(batch, left_is_vector);
  }
  return convert(product, result);
}

Array dot_products(const Array& x1, const Array& x2, bool conjugates_first) {
  constexpr int64_t kPart = 8192;  // longer sums are pairwise over parts of this length
  const Tag tag = product_tag(promote(tag_of(x1), tag_of(x2)));
  const int64_t length = extent(x1, -1);
  const auto is_stored_as_read = [tag](const Array& x) {
    constexpr int64_t kMostConverted = 1 << 16;
    return tag_of(x) == tag || element_count(x.shape()) <= kMostConverted;
  };
  if (!processor_of(x1) && !(is_stored_as_read(x1) && is_stored_as_read(x2))) {
    return sum_of_products(x1, x2, -1, conjugates_first);
  }
  Array left = loadable(x1, tag);
  const Array right = x2.get() == x1.get() ? left : loadable(x2, tag);
  if (processor_of(left)) {
    MatrixBatch batch(tag, {{left, 1}, {right, 1}});
    Array sums = batch.add_output(tag, {});
    if (length == 0 || batch.count() == 0) return zeroed(sums);
    dots_on_device(batch, conjugates_first);
    return sums;
  }
  const bool is_dense =
      left.strides().back() == size_of(tag) && right.strides().back() == size_of(tag);
  if (conjugates_first && length <= kSmall) left = conjugated(left);
  MatrixBatch batch(tag, {{left, 1}, {right, 1}});
  const auto total = [&](const Array& terms) { return convert(call("sum", {terms, -1}), tag); };
  if (length == 0) return zeroed(batch.add_output(tag, {}));
  if (length > kSmall && !is_dense) return sum_of_products(left, right, -1, conjugates_first);

  const auto dots = sum_loops(tag).dots;
  const double nanoseconds = 0.02 * static_cast<double>(size_of(tag));
  if (length > kPart) {
    const Array parts = batch.add_output(tag, {ceil_div(length, kPart)});
    batch.for_each_tile({length, 1}, {kPart, 1}, nanoseconds, [&](const MatrixTile& tile) {
      const auto [a, b, c] = Product(batch, tile.position, false);
      dots(tile.of(a), tile.of(b), c.some_rows(tile.row / kPart, 1), 1, conjugates_first);
    });
    return total(parts);
  }
  Array sums = batch.add_output(tag, {});
  batch.for_each_run(2 + nanoseconds * static_cast<double>(length),
                     [&](int64_t first, int64_t count) {
                       const auto [a, b, c] = Product(batch, first, false);
                       if (length <= kSmall)
                         return small_loops(tag).multiply(a.transposed(), b, c, count);
                       dots(a, b, c, count, conjugates_first);
                     });
  return sums;
}

Array sum_of_products(const Array& x1, const Array& x2, int64_t axis, bool conjugates_first) {
  const Tag tag = product_tag(promote(tag_of(x1), tag_of(x2)));
  Expr left = converted(x1, tag);
  if (conjugates_first && is_complex(tag)) left = Expr::call("conj", {left});
  return convert(Expr::call("sum", {Expr::call("multiply", {left, converted(x2, tag)}), axis}),
                 tag);
}

void pair_all_rows(const MatrixBatch& batch, Pairing pairing, bool with_columns) {
  constexpr Area kTile{128, 256};
  const int64_t size = size_of(batch.tag());
  const Product like(batch, 0, false);
  const int64_t depth = like.a.columns;
  // The loop's vectors lie along the result's rows, and every pairing is symmetric.
  const bool swaps = like.c.columns < 8 && like.c.rows > like.c.columns;
  const Matrix shape = swaps ? like.c.transposed() : like.c;
  const double nanoseconds = 0.5 + 0.01 * static_cast<double>(size * depth);
  const auto pair_rows = sum_loops(batch.tag()).pair_rows;
  batch.for_each_tile({shape.rows, shape.columns}, kTile, nanoseconds, [&](const MatrixTile& tile) {
    auto [a, b, c] = Product(batch, tile.position, false);
    if (with_columns) b = b.transposed();
    if (swaps) {
      std::swap(a, b);
      c = c.transposed();
    }
    const Matrix room = tile.scratch.matrix(round_up(tile.columns, kPairingWidth),
                                            std::min(depth, kPairingDepth), size);
    pair_rows(pairing, a.some_rows(tile.row, tile.rows), b.some_rows(tile.column, tile.columns),
              tile.of(c), room.data);
  });
}

}  // namespace lamina::linalg

// Norms of vectors and matrices, and distances.
#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/apply.hpp"
#include "engine/host.hpp"
#include "engine/nested.hpp"
#include "lamina/support/guard.hpp"
#include "linalg/define.hpp"
#include "linalg/factorisations.hpp"
#include "linalg/functions.hpp"
#include "linalg/multiply.hpp"
#include "linalg/on_device.hpp"

namespace lamina::linalg {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Expr inexact(const Array& x) { return converted(x, inexact_tag(tag_of(x))); }
Expr sizes_of(const Array& x) { return Expr::call("abs", {inexact(x)}); }

/// Reductions over some axes, which stay with an extent of 1.
class Along {
 public:
  explicit Along(Ints axes) : axes_(std::move(axes)) {}

  Array operator()(std::string_view reduction, const Expr& x) const {
    return Expr::call(reduction, {x, Value::ints(std::span<const int64_t>(axes_))},
                      {{"keepdims", true}});
  }

  /// Of numbers that are not negative, so 0 if there are none.
  Array greatest(const Expr& x) const {
    const auto is_empty = [&](int64_t axis) { return x.shape()[axis] == 0; };
    if (std::ranges::any_of(axes_, is_empty)) return (*this)("sum", x);
    const Array result = (*this)("max", x);
    return has_optional_dtype(result) ? call("fill_missing", {result, 0}) : result;
  }

  /// The sum of |x|^power.
  Array power_sum(const Array& x, double power) const {
    const auto outer = static_cast<size_t>(x.ndim()) - axes_.size();
    const auto is_inner = [&](int64_t axis) { return static_cast<size_t>(axis) >= outer; };
    if (power == 2 && tag_of(x) == inexact_tag(tag_of(x)) && x.is(LAM_ARRAY_C_CONTIGUOUS) &&
        std::ranges::all_of(axes_, is_inner)) {
      Ints shape(x.shape().first(outer));
      shape.push_back(element_count(x.shape().subspan(outer)));
      const Array vectors = x.reshape(std::span<const int64_t>(shape));
      shape.pop_back();
      shape.resize(x.ndim(), 1);
      return convert(dot_products(vectors, vectors, true), real_tag(tag_of(x)))
          .reshape(std::span<const int64_t>(shape));
    }
    return sum_of_powers(power == 2 && !is_complex(tag_of(x)) ? inexact(x) : sizes_of(x), power);
  }

  Array sum_of_powers(const Expr& sizes, double power) const {
    return (*this)("sum", power == 1 ? sizes : Expr::call("power", {sizes, power}));
  }

  Array without_axes(const Array& x) const {
    SmallVector<int32_t, 8> axes;
    for (const int64_t axis : axes_) axes.push_back(static_cast<int32_t>(axis));
    return x.squeeze(std::span<const int32_t>(axes));
  }

 private:
  Ints axes_;
};

/// Whether no sum of powers has overflowed, or lost digits by underflow.
bool is_in_range(const Array& sums) {
  const Array values = split(sums, ragged_depth(sums)).values;
  const int64_t count = element_count(values.shape());
  const auto extreme = [&](const char* name) {
    return host_value(count == 1 ? values.squeeze() : call(name, {values})).real;
  };
  const double least = tag_of(sums) == LAM_TAG_FLOAT32 ? 1e-25 : 1e-280;
  return count == 0 || (extreme("min") > least && extreme("max") < kInfinity);
}

/// They are floats of 32 bits or more.
Array vector_norms(const Array& x, const Along& along, double order) {
  if (order == kInfinity) return along.greatest(sizes_of(x));
  if (order == -kInfinity) return along("min", sizes_of(x));
  if (order == 0) return convert(along("count_nonzero", x), real_tag(inexact_tag(tag_of(x))));
  const auto root = [&](const Array& sums) {
    return order == 2 ? apply("sqrt", {sums}, sums) : apply("power", {sums, 1 / order}, sums);
  };
  Array sums = along.power_sum(x, order);
  if (order == 1) return sums;
  if (order < 1 || is_in_range(sums)) return root(sums);
  const Array greatest = along.greatest(sizes_of(x));
  const Array is_usable =
      apply("logical_and", {apply("greater", {greatest, 0}), apply("isfinite", {greatest})});
  const Array scales = call("where", {is_usable, greatest, 1});
  const Expr scaled = Expr::call("divide", {sizes_of(x), scales});
  return apply("multiply", {root(along.sum_of_powers(scaled, order)), scales});
}

Array matrix_norms(const Call& call, const Array& x, int32_t rows, int32_t columns) {
  const Along both({rows, columns});
  const bool is_word = call.value("ord").kind == LAM_VALUE_TEXT;
  if (call.is_none("ord") || (is_word && word_argument(call, "ord", {"fro", "nuc"}) == 0)) {
    return vector_norms(x, both, 2);
  }
  if (!is_strided(x)) {
    fail(LAM_ERROR_VALUE, "this norm needs fixed dimensions, not {}", describe_shape(x.shape()));
  }
  const double order = is_word ? 2 : real_argument(call, "ord");
  if (std::abs(order) == 2) {
    Ints shape(x.shape());
    const Array values = singular_values(move_to_end(inexact(x).evaluate(), {rows, columns}));
    const Along last({values.ndim() - 1});
    shape[rows] = shape[columns] = 1;
    return (is_word     ? last("sum", values)
            : order > 0 ? last.greatest(values)
                        : last("min", values))
        .reshape(std::span<const int64_t>(shape));
  }
  if (std::abs(order) != 1 && !std::isinf(order)) {
    fail(LAM_ERROR_VALUE,
         "the ord of a matrix must be 1, 2 or inf, or the negative of one, 'fro' or 'nuc', not {}",
         order);
  }
  const Array sums = Along({std::isinf(order) ? columns : rows}).power_sum(x, 1);
  return order > 0 ? both.greatest(sums) : both("min", sums);
}

/// Gives norms the type and the dimensions that the call asks for.
Results finished(const Arguments& in, const Along& along, const Array& norms) {
  const Tag given = tag_of(in.x);
  const Array result = sort_of(given) > Sort::kIntegral ? convert(norms, real_tag(given)) : norms;
  return {in.call.flag("keepdims") ? result : along.without_axes(result)};
}

/// In the order in which they are given.
Ints axes_of(const Arguments& in) {
  const AxisSet chosen = read_axes(in.call, "axis", in.x.ndim());
  Ints axes = in.call.ints("axis");
  for (int64_t& axis : axes) axis = normalize_axis(axis, in.x.ndim());
  bool is_under = false;
  for (int32_t axis = 0; axis < in.x.ndim(); ++axis) {
    if (in.call.is_none("axis")) axes.push_back(axis);
    if (is_under && !chosen[axis] && in.x.shape()[axis] == LAM_RAGGED) {
      fail(LAM_ERROR_VALUE, "a norm cannot be taken across the ragged lists of {}; use pad",
           describe_shape(in.x.shape()));
    }
    is_under = is_under || chosen[axis];
  }
  return axes;
}

Results vector_norm(const Arguments& in) {
  const double order = in.call.is_none("ord") ? 2 : real_argument(in.call, "ord");
  if (std::isnan(order)) fail(LAM_ERROR_VALUE, "ord is NaN");
  const Along along(axes_of(in));
  return finished(in, along, vector_norms(in.x, along, order));
}

Results matrix_norm(const Arguments& in) {
  require_dimensions(in.x, 2, "x");
  const int32_t rows = in.x.ndim() - 2;
  return finished(in, Along({rows, rows + 1}), matrix_norms(in.call, in.x, rows, rows + 1));
}

Results norm(const Arguments& in) {
  const Ints axes = axes_of(in);
  if (axes.size() == 2) {
    return finished(
        in, Along(axes),
        matrix_norms(in.call, in.x, static_cast<int32_t>(axes[0]), static_cast<int32_t>(axes[1])));
  }
  if (axes.size() != 1 && !(in.call.is_none("ord") && in.call.is_none("axis"))) {
    fail(LAM_ERROR_VALUE, "a norm is of one axis or of two, not of {}; vector_norm takes any",
         axes.size());
  }
  if (in.call.value("ord").kind == LAM_VALUE_TEXT) {
    fail(LAM_ERROR_VALUE, "the ord of a vector must be a number, not {}",
         describe(in.call.value("ord")));
  }
  return vector_norm(in);
}

/// Whether the square of a difference of such numbers could leave the range of float32.
bool has_extremes(const Array& x) {
  const Array sizes = apply("abs", {convert(x, LAM_TAG_FLOAT32)});
  const auto count = [&](const char* comparison, double bound) {
    return host_value(call("count_nonzero", {apply(comparison, {sizes, bound})})).integer;
  };
  const int64_t tiny = count("less", 0x1p-39);
  return count("greater", 0x1p48) > 0 || (tiny > 0 && tiny > count("equal", 0));
}

/// Rows of zeros become NaN.
Array unit_rows(const Array& x) {
  const Along rows({x.ndim() - 1});
  const Array lengths = vector_norms(x, rows, 2);
  if (is_in_range(lengths)) return apply("divide", {x, lengths});
  const Array scaled = apply("divide", {x, vector_norms(x, rows, kInfinity)});
  return apply("divide", {scaled, vector_norms(scaled, rows, 2)});
}

Results cdist(const Arguments& in) {
  constexpr Pairing kPairings[] = {Pairing::kEuclidean, Pairing::kSquaredEuclidean,
                                   Pairing::kCityblock, Pairing::kCosine,
                                   Pairing::kCityblock, Pairing::kEuclidean};
  const Pairing pairing = kPairings[word_argument(
      in.call, "metric", {"euclidean", "sqeuclidean", "cityblock", "cosine", "l1", "l2"})];
  require_dimensions(in.x, 2, "x1");
  require_dimensions(in.y, 2, "x2");
  if (extent(in.x, -1) != extent(in.y, -1)) {
    fail(LAM_ERROR_VALUE, "the rows of x1 have {} elements, but those of x2 have {}",
         extent(in.x, -1), extent(in.y, -1));
  }
  const Tag result = inexact_tag(in.common());
  if (is_complex(result)) fail(LAM_ERROR_TYPE, "the points must be real, not {}", name_of(result));
  const bool widens = result == LAM_TAG_FLOAT32 && pairing == Pairing::kEuclidean &&
                      (has_extremes(in.x) || has_extremes(in.y));
  const Tag tag = widens ? Tag{LAM_TAG_FLOAT64} : result;
  const auto prepared = [&](const Array& points) {
    const Array x = convert(points, tag);
    return pairing == Pairing::kCosine ? unit_rows(x) : x;
  };
  MatrixBatch batch(tag, {{prepared(in.x), 2}, {prepared(in.y), 2}});
  const Array distances =
      batch.add_output(tag, {extent(in.x, -2), extent(in.y, -2)}, widens ? Array() : in.out);
  if (extent(in.x, -1) == 0) {
    zeroed(distances);
    if (pairing == Pairing::kCosine) apply("add", {distances, std::nan("")}, distances);
  } else if (element_count(distances.shape()) > 0) {
    batch.device() ? distances_on_device(batch, pairing) : pair_all_rows(batch, pairing, false);
  }
  return {convert(distances, result)};
}

}  // namespace

void add_norms(Table& table) {
  const Parameter x = operand("x");
  const Parameter keepdims = keyword("keepdims", kAcceptsFlag) = false;
  constexpr uint32_t kAcceptsOrder = kAcceptsNumber | kAcceptsText;
  define_portable(
      table, kLinearAlgebra,
      {"vector_norm",
       "The ord-norm of the elements along some axes, or of all.",
       {x, keyword("axis", kAcceptsInts) = Value(), keepdims, keyword("ord", kAcceptsNumber) = 2},
       {Core::kLifted},
       vector_norm,
       "... * N * {0} -> ... * {1}"});
  define_portable(table, kLinearAlgebra,
                  {"matrix_norm",
                   "A norm of each matrix: 'fro', 'nuc', or 1, 2 or inf with either sign.",
                   {x, keepdims, keyword("ord", kAcceptsOrder) = "fro"},
                   {Core::kMatrix},
                   matrix_norm,
                   "... * M * N * {0} -> ... * {1}"});
  define_portable(
      table, kLinearAlgebra,
      {"norm",
       "vector_norm over one axis, or matrix_norm over two.",
       {x, parameter("ord", kAcceptsOrder) = Value(), parameter("axis", kAcceptsInts) = Value(),
        parameter("keepdims", kAcceptsFlag) = false},
       {Core::kLifted},
       norm,
       "... * N * {0} -> ... * {1}"});
  define_portable(table, kLinearAlgebra,
                  {"cdist",
                   "The distance from each row of x1 to each row of x2.",
                   {operand("x1"), operand("x2"), parameter("metric", kAcceptsText) = "euclidean"},
                   {Core::kRows, Core::kMatrix},
                   cdist,
                   "... * M * K * {0}, ... * N * K * {0} -> ... * M * N * {0}",
                   kFloats});
}

}  // namespace lamina::linalg

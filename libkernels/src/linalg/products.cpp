// matmul and the functions that come down to it.
#include <algorithm>

#include "engine/apply.hpp"
#include "lamina/parts.hpp"
#include "lamina/support/guard.hpp"
#include "linalg/define.hpp"
#include "linalg/functions.hpp"
#include "linalg/multiply.hpp"

namespace lamina::linalg {
namespace {

using Axes = SmallVector<int32_t, 8>;

/// It does not go with the number of threads, since the rounding of sums depends on it.
constexpr int64_t kSlabElements = 1 << 20;

void require_same_extent(const Array& x1, int32_t axis1, const Array& x2, int32_t axis2) {
  const int64_t left = x1.shape()[normalize_axis(axis1, x1.ndim())];
  const int64_t right = x2.shape()[normalize_axis(axis2, x2.ndim())];
  if (left == right || left == LAM_RAGGED || right == LAM_RAGGED) return;
  fail(LAM_ERROR_VALUE, "the shapes {} and {} do not go together: sums would run over {} and {}",
       describe_shape(x1.shape()), describe_shape(x2.shape()), left, right);
}

Results matmul(const Arguments& in) {
  require_dimensions(in.x, 1, "x1");
  require_dimensions(in.y, 1, "x2");
  require_same_extent(in.x, -1, in.y, in.y.ndim() == 1 ? -1 : -2);
  return {matrix_product(in.x, in.y, in.out)};
}

Results vecdot(const Arguments& in) {
  require_dimensions(in.x, 1, "x1");
  require_dimensions(in.y, 1, "x2");
  const int64_t axis = in.call.integer("axis");
  const int32_t left = normalize_axis(axis, in.x.ndim());
  const int32_t right = normalize_axis(axis, in.y.ndim());
  require_same_extent(in.x, left, in.y, right);
  if (is_strided(in.x) && is_strided(in.y)) {
    return {convert(dot_products(move_to_end(in.x, {left}), move_to_end(in.y, {right}), true),
                    in.common())};
  }
  if (left - in.x.ndim() != right - in.y.ndim()) {
    fail(LAM_ERROR_VALUE, "beside a ragged operand, axis {} must be counted from the end", axis);
  }
  if (in.x.shape()[left] != in.y.shape()[right] &&
      std::max(in.x.shape()[left], in.y.shape()[right]) == 1) {
    fail(LAM_ERROR_VALUE, "a vector of one element does not stretch over ragged ones");
  }
  return {convert(sum_of_products(in.x, in.y, left - in.x.ndim(), true), in.common())};
}

Results outer(const Arguments& in) {
  require_dimensions(in.x, 1, "x1");
  require_dimensions(in.y, 1, "x2");
  return {apply("multiply", {as_columns(in.x), as_rows(in.y)})};
}

Ints listed_axes(const Array& list) {
  const Array x = plain(list);
  if (x.ndim() == 1 && x.shape()[0] == 0) return {};
  if (x.ndim() > 1 || !is_integer(tag_of(x)) || has_optional_dtype(x)) {
    fail(LAM_ERROR_TYPE, "axes must be lists of integers, not {}", x.pattern().str());
  }
  const Array wide = within_reach(x, {}).copy(Type::primitive(LAM_TAG_INT64));
  return Ints(std::span<const int64_t>(data_of<int64_t>(wide), element_count(wide.shape())));
}

/// The axes of each operand that tensordot sums over.
std::array<Axes, 2> contracted_axes(const Arguments& in) {
  const lam_value& given = in.call.value("axes");
  const int32_t ndims[] = {in.x.ndim(), in.y.ndim()};
  std::vector<Ints> lists;
  if (given.kind == LAM_VALUE_INTS) {
    for (const int64_t axis : in.call.ints("axes")) lists.push_back({axis});
  } else if (given.kind == LAM_VALUE_ARRAYS) {
    for (const lam_array* list : arrays_of(given)) {
      lists.push_back(listed_axes(Array::borrow(list)));
    }
  } else if (const Array both = in.call.array("axes"); both.ndim() > 0) {
    for (int64_t i = 0; i < std::min<int64_t>(both.length(), 3); ++i) {
      lists.push_back(listed_axes(both[i]));
    }
  } else {
    const int64_t count = in.call.integer("axes");
    if (count < 0 || count > std::min(ndims[0], ndims[1])) {
      fail(LAM_ERROR_VALUE, "axes must be between 0 and {}, not {}", std::min(ndims[0], ndims[1]),
           count);
    }
    lists.resize(2);
    for (int64_t i = 0; i < count; ++i) {
      lists[0].push_back(i - count);
      lists[1].push_back(i);
    }
  }
  if (lists.size() != 2 || lists[0].size() != lists[1].size()) {
    fail(LAM_ERROR_VALUE, "axes must be a count, or two lists of the same length");
  }
  std::array<Axes, 2> axes;
  for (size_t side = 0; side < 2; ++side) {
    for (const int64_t axis : lists[side]) {
      const int32_t counted = normalize_axis(axis, ndims[side]);
      if (std::ranges::count(axes[side], counted) > 0) {
        fail(LAM_ERROR_VALUE, "axis {} is repeated", axis);
      }
      axes[side].push_back(counted);
    }
  }
  return axes;
}

Results tensordot(const Arguments& in) {
  const std::array<Axes, 2> axes = contracted_axes(in);
  for (size_t i = 0; i < axes[0].size(); ++i)
    require_same_extent(in.x, axes[0][i], in.y, axes[1][i]);
  Ints shape;
  // One number may be on the host beside an operand on a GPU.
  const Device device = processor_of(in.x) ? processor_of(in.x) : processor_of(in.y);
  const auto as_matrix = [&](const Array& x, std::span<const int32_t> summed) {
    const Array moved = move_to_end(within_reach(x, device), summed);
    const std::span<const int64_t> kept = moved.shape().first(moved.ndim() - summed.size());
    shape.append(kept);
    return moved.reshape({element_count(kept), element_count(moved.shape().last(summed.size()))},
                         LAM_RESHAPE_MAY_COPY);
  };
  const Array left = as_matrix(in.x, axes[0]);
  const Array right = as_matrix(in.y, axes[1]);
  return {matrix_product(left, right.transpose()).reshape(std::span<const int64_t>(shape))};
}

Results trace(const Arguments& in) {
  require_dimensions(in.x, 2, "x");
  const Array diagonals = diagonals_of(in.x, in.call.integer("offset"));
  return {call("sum", {diagonals, -1}, {{"dtype", in.call.value("dtype")}})};
}

/// Matrices with a row for each variable.
Array variables_of(const Array& x, const char* name, bool has_rows, Tag tag) {
  require_dimensions(x, 1, name);
  const Array values = convert(x, tag);
  return x.ndim() == 1 ? as_rows(values) : has_rows ? values : transpose_matrices(values);
}

/// The rows of both, in batches that broadcast.
Array stacked_rows(const Array& upper, const Array& lower) {
  const MatrixBatch batch(tag_of(upper), {{upper, 2}, {lower, 2}});
  const auto stretched = [&](const Array& x) {
    Ints shape(batch.shape());
    shape.append(x.shape().last(2));
    return x.broadcast(std::span<const int64_t>(shape));
  };
  return call("concat", {Value::arrays({stretched(upper), stretched(lower)})}, {{"axis", -2}});
}

/// Of the rows less their means, with each other. It centres a slab of the columns at a time.
Array centred_products(const Array& x) {
  constexpr int64_t kLeastColumns = 1024;
  const Array means = call("mean", {x, -1}, {{"keepdims", true}});
  const int64_t length = extent(x, -1);
  const int64_t rows = std::max<int64_t>(element_count(x.shape().first(x.ndim() - 1)), 1);
  const int64_t step = processor_of(x) ? length : std::max(kSlabElements / rows, kLeastColumns);
  Array sums;
  for (int64_t start = 0; !sums || start < length; start += step) {
    const Array centred = apply("subtract", {x(ellipsis, Slice{start, start + step}), means});
    const Array part = matrix_product(centred, transpose_matrices(conjugated(centred)));
    sums = sums ? apply("add", {sums, part}, sums) : part;
  }
  return sums;
}

Results cov(const Arguments& in) {
  const Tag asked = read_number_tag(in.call);
  const Tag result = asked != 0 ? asked : promote(in.common(), LAM_TAG_FLOAT64);
  if (sort_of(result) < std::max(sort_of(in.common()), Sort::kFloating)) {
    fail(LAM_ERROR_TYPE, "{} cannot hold the covariance of {}", name_of(result),
         name_of(in.common()));
  }
  const bool has_rows = in.call.flag("rowvar");
  Array x = variables_of(in.x, "m", has_rows, working_tag(result));
  if (in.y) {
    const Array more = variables_of(in.y, "y", has_rows, working_tag(result));
    require_same_extent(x, -1, more, -1);
    x = stacked_rows(x, more);
  }
  const double ddof =
      in.call.is_none("ddof") ? (in.call.flag("bias") ? 0 : 1) : real_argument(in.call, "ddof");
  const Array sums = centred_products(x);
  const double divisor = std::max(static_cast<double>(extent(x, -1)) - ddof, 0.0);
  const Array matrices = convert(apply("divide", {sums, divisor}, sums), result);
  return {in.x.ndim() == 1 && !in.y ? matrices.squeeze() : matrices};
}

}  // namespace

void add_products(Table& table) {
  const Parameter x1 = operand("x1");
  const Parameter x2 = operand("x2");
  const Parameter dtype = keyword("dtype", kAcceptsType) = Value();
  constexpr Tags kAll = kBool | kNumbers;
  define_portable(table, kLinearAlgebra,
                  {"matmul",
                   "The matrix product. A vector is a row on the left, and a column on the right.",
                   {x1, x2},
                   {Core::kRows, Core::kMatrix},
                   matmul,
                   "... * M * K * {0}, ... * K * N * {0} -> ... * M * N * {0}",
                   kAll});
  define_portable(table, kLinearAlgebra,
                  {"vecdot",
                   "The dot products of the vectors along an axis, with those of x1 conjugated.",
                   {x1, x2, keyword("axis", kAcceptsInt) = -1},
                   {Core::kLifted, Core::kLifted},
                   vecdot,
                   "... * N * {0}, ... * N * {0} -> ... * {0}",
                   kAll});
  define_portable(table, kLinearAlgebra,
                  {"outer",
                   "The matrix of the products of each element of x1 with each of x2.",
                   {x1, x2},
                   {Core::kVector, Core::kVector},
                   outer,
                   "... * M * {0}, ... * N * {0} -> ... * M * N * {0}",
                   kAll});
  define_portable(
      table, kLinearAlgebra,
      {"tensordot",
       "Sums of products over the last axes of x1 and the first of x2, or over two lists of axes.",
       {x1, x2, parameter("axes", kAcceptsInts | kAcceptsArrays) = 2},
       {Core::kWhole, Core::kWhole},
       tensordot,
       "M * K * {0}, K * N * {0} -> M * N * {0}",
       kAll});
  define_portable(table, kLinearAlgebra,
                  {"trace",
                   "The sum of each matrix's diagonal, which a positive offset moves up.",
                   {operand("x"), parameter("offset", kAcceptsInt) = 0, dtype},
                   {Core::kMatrix},
                   trace,
                   "... * M * N * {0} -> ... * {0}",
                   only(LAM_TAG_INT64) | only(LAM_TAG_UINT64) | kFloats | kComplex});
  define_portable(
      table, kLinearAlgebra,
      {"cov",
       "The covariance matrix of the variables in the rows of m and y, or in the columns.",
       {operand("m"), parameter("y", kAcceptsArray) = Value(),
        parameter("rowvar", kAcceptsFlag) = true, parameter("bias", kAcceptsFlag) = false,
        parameter("ddof", kAcceptsNumber) = Value(), dtype},
       {Core::kMatrix, Core::kMatrix},
       cov,
       "... * M * N * {0} -> ... * M * M * {0}"});
}

}  // namespace lamina::linalg

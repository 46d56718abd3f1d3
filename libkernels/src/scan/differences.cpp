#include "scan/differences.hpp"

#include <algorithm>

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "engine/output.hpp"
#include "reduce/slabs.hpp"
#include "select/gather.hpp"

namespace lamina {
namespace {

Array subtract_neighbours(const Array& x, int32_t axis, const Array& out) {
  const Array later = sliced(x, axis, {1, {}});
  const Array earlier = sliced(x, axis, {{}, -1});
  const char* const name = tag_of(x) == LAM_TAG_BOOL ? "not_equal" : "subtract";
  // An element-wise function would stretch its result over a larger `out`.
  const std::span<const int64_t> shape = later.shape();
  if (out && std::equal(shape.begin(), shape.end(), out.shape().begin(), out.shape().end())) {
    return apply(name, {later, earlier}, out);
  }
  return deliver(apply(name, {later, earlier}), out);
}

/// Subtracts all the values' neighbours at once, and keeps the pairs that lie in one list.
Array differences_in_lists(Nested& nested) {
  const Level lists = nested.levels.back();
  const Array starts = new_positions(lists.rows());
  const auto fill = [&, start = data_of<int64_t>(starts)](int64_t* offsets) {
    offsets[0] = 0;
    for (int64_t row = 0; row < lists.rows(); ++row) {
      const int64_t length = std::max<int64_t>(lists.length(row) - 1, 0);
      start[row] = length > 0 ? lists.start(row) : 0;
      offsets[row + 1] = offsets[row] + length;
    }
  };
  nested.levels.back() = Level(make_offsets(lists.rows(), fill), lists.validity());
  return gather(subtract_neighbours(nested.values, 0, {}),
                Picks::runs({starts, nested.levels.back()}));
}

Array first_differences(const Array& x, int32_t axis, const Array& out) {
  const Array regular = plain(x);
  const int32_t depth = ragged_depth(regular);
  if (depth == 0 || axis + 1 < depth) return subtract_neighbours(regular, axis, out);
  Nested nested = split(regular, depth);
  for (Level& level : nested.levels) level = level.detached();
  const Array values = axis < depth ? differences_in_lists(nested)
                                    : subtract_neighbours(nested.values, axis - depth + 1, {});
  return deliver(join(nested.levels, values), out);
}

bool has_no_elements(const Array& x) {
  const Array regular = plain(x);
  return element_count(split(regular, ragged_depth(regular)).values.shape()) == 0;
}

Array whole_differences(std::span<const Array> parts, int64_t order, int32_t axis,
                        const Array& out) {
  Array x = parts.size() > 1 ? call("concat", {Value::arrays(parts)}, {{"axis", axis}}) : parts[0];
  for (; order > 1; --order) {
    // Without elements only the axis can still shrink, so a huge order need not be counted down.
    if (has_no_elements(x)) {
      x = sliced(x, axis, {order - 1, {}});
      break;
    }
    x = first_differences(x, axis, {});
  }
  return first_differences(x, axis, out);
}

/// The shape of the parts together, if they are strided on the host and fit. Otherwise empty.
Ints joined_shape(std::span<const Array> parts, int32_t axis) {
  Ints shape(parts[0].shape());
  int64_t length = 0;
  for (const Array& part : parts) {
    if (!is_strided(part) || processor_of(part) || std::ssize(shape) != part.ndim() ||
        part.ndim() <= axis) {
      return {};
    }
    shape[axis] = part.shape()[axis];
    if (shape != Ints(part.shape())) return {};
    length = checked_add(length, shape[axis]);
  }
  shape[axis] = length;
  return shape;
}

}  // namespace

Array differences(std::span<const Array> parts, int64_t order, int32_t axis, const Array& out) {
  const bool has_steps = order > 1 || parts.size() > 1;
  Ints shape = has_steps ? joined_shape(parts, axis) : Ints();
  if (shape.empty() || element_count(shape) <= 2 * slab_size() || shape[axis] <= order) {
    return whole_differences(parts, order, axis, out);
  }
  // The steps in between are kept for only a slab at a time, along the longest dimension.
  const auto dim = static_cast<int32_t>(std::ranges::max_element(shape) - shape.begin());
  const int64_t overlap = dim == axis ? order : 0;
  const int64_t step = std::max(slab_size() / (element_count(shape) / shape[dim]), overlap + 1);
  shape[axis] -= order;
  Array result;
  for (int64_t start = 0; start < shape[dim]; start += step) {
    std::vector<Array> slabs;
    int64_t first = start;
    for (const Array& part : parts) {
      const int64_t end = std::max<int64_t>(first + step + overlap, 0);
      slabs.push_back(sliced(part, dim, {std::max<int64_t>(first, 0), end}));
      if (dim == axis) first -= part.shape()[axis];
    }
    const Array slab = whole_differences(slabs, order, axis, {});
    if (!result) result = new_array(slab.dtype().get(), std::span<const int64_t>(shape));
    sliced(result, dim, {start, start + step}).assign(slab);
  }
  return deliver(std::move(result), out);
}

Array as_edge(const Array& number, const Array& x, int32_t axis, bool last) {
  const Array regular = plain(x);
  const int32_t depth = ragged_depth(regular);
  if (axis + 1 < depth) {
    return map_values(sliced(regular, axis, last ? Slice{-1, {}} : Slice{{}, 1}),
                      [&](const Array& values) { return number.broadcast(values.shape()); });
  }
  Nested nested = split(regular, depth);
  Ints shape(nested.values.shape());
  if (axis < depth) {
    shape[0] = nested.levels.back().rows();
    nested.levels.back() = Level(shape[0], 1);
  } else {
    shape[axis - std::max(depth - 1, 0)] = 1;
  }
  return join(nested.levels, number.broadcast(std::span<const int64_t>(shape)));
}

}  // namespace lamina

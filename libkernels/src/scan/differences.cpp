#include "scan/differences.hpp"

#include <algorithm>

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "engine/output.hpp"
#include "select/gather.hpp"

namespace lamina {
namespace {

Array sliced(const Array& x, int32_t axis, const Slice& slice) {
  std::vector<Key> key(axis, Key(Slice{}));
  key.emplace_back(slice);
  return x.index(key);
}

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

}  // namespace

Array differences(const Array& x, int32_t axis, const Array& out) {
  const Array regular = plain(x);
  const int32_t depth = ragged_depth(regular);
  if (depth == 0 || axis + 1 < depth) return subtract_neighbours(regular, axis, out);
  Nested nested = split(regular, depth);
  for (Level& level : nested.levels) level = level.detached();
  const Array values = axis < depth ? differences_in_lists(nested)
                                    : subtract_neighbours(nested.values, axis - depth + 1, {});
  return deliver(join(nested.levels, values), out);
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

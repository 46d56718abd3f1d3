// Views that rearrange dimensions.
#include <numeric>

#include "lamina/support/checked.hpp"
#include "lamina/view.h"
#include "tree/array.hpp"
#include "value/copy.hpp"
#include "view/edit.hpp"

namespace lamina::core {
namespace {

using Axes = SmallVector<size_t, 8>;

/// The root, with as many fixed axes as the shape has leading extents, unless one is picked.
Node opened(const lam_array* array) {
  Node root = root_of(array);
  if (array->ndim() != 0 && array->shape()[0] != LAM_RAGGED) open_outer(root);
  return root;
}

size_t checked_dim(const lam_array& array, int32_t dim) {
  const int64_t position = resolve_index(dim, array.ndim());
  if (position < 0) {
    fail(LAM_ERROR_INDEX, "axis {} is out of range for the {} dimensions of {}", dim, array.ndim(),
         brief(array.root));
  }
  return position;
}

/// The distinct dimensions that an argument names; all of them if it is NULL.
Axes checked_dims(const lam_array& array, const int32_t* dims, int32_t count) {
  Axes result;
  if (dims == nullptr) {
    result.resize(array.ndim());
    std::iota(result.begin(), result.end(), 0);
    return result;
  }
  if (count > LAM_MAX_DIMS) check_ndim(count);
  for (const int32_t dim : required_list(dims, count, "axes")) {
    const size_t position = checked_dim(array, dim);
    if (std::find(result.begin(), result.end(), position) != result.end()) {
      fail(LAM_ERROR_VALUE, "axis {} is given twice", position);
    }
    result.push_back(position);
  }
  return result;
}

Node transpose(Node root, const Axes& dims) {
  Axes order;
  SmallVector<bool, 8> placed(root.rank());
  // The lists of a ragged axis are found by the coordinates of all the axes before it.
  const auto first_unplaced = [&] {
    return static_cast<size_t>(std::find(placed.begin(), placed.end(), false) - placed.begin());
  };
  const auto place = [&](size_t axis) {
    order.push_back(axis);
    placed[axis] = true;
  };
  const auto place_picked = [&] {
    while (first_unplaced() < root.rank() && root.is_picked(first_unplaced())) {
      place(first_unplaced());
    }
  };
  place_picked();
  for (const size_t dim : dims) {
    const size_t axis = axis_of(root, dim);
    if (!root.is_fixed(axis) && axis != first_unplaced()) {
      fail(LAM_ERROR_TYPE,
           "cannot transpose {}: ragged dimension {} must stay inside all before it", brief(root),
           dim);
    }
    place(axis);
    place_picked();
  }
  permute_axes(root, order);
  return root;
}

Extents inferred_shape(std::span<const int64_t> from, std::span<const int64_t> wanted) {
  Extents shape(wanted);
  const int64_t count = item_count(from);
  int64_t* unknown = std::find(shape.begin(), shape.end(), -1);
  const auto refuse = [&](const char* reason) {
    std::string text;
    for (const int64_t extent : wanted) text += (text.empty() ? "" : ", ") + std::to_string(extent);
    fail(LAM_ERROR_VALUE, "cannot reshape {} to ({}): {}", shape_text(from), text, reason);
  };
  if (unknown != shape.end()) *unknown = 1;
  if (std::any_of(shape.begin(), shape.end(), [](int64_t extent) { return extent < 0; })) {
    refuse("the only negative extent can be one -1");
  }
  if (unknown != shape.end()) {
    if (item_count(shape) == 0) refuse("the extent -1 could be anything");
    *unknown = count / item_count(shape);
  }
  if (item_count(shape) != count) refuse("the numbers of elements differ");
  return shape;
}

/// Gives a place strides for `to` in place of those for `from`, if any visit the same items in C
/// order. Neither shape is empty of items.
bool restride(Place& place, std::span<const int64_t> from, std::span<const int64_t> to) {
  Strides strides(to.size());
  size_t old = from.size();
  // The old axes taken so far and not yet handed out: `left` items, `stride` apart.
  int64_t left = 1;
  int64_t stride = from.empty() ? 0 : place.stride(from.size() - 1);
  for (size_t axis = to.size(); axis-- > 0;) {
    while (left % to[axis] != 0) {
      if (from[--old] == 1) continue;
      if (left == 1) stride = place.stride(old);
      if (place.stride(old) != stride * left) return false;
      left *= from[old];
    }
    strides[axis] = stride;
    stride *= to[axis];
    left /= to[axis];
  }
  for (size_t axis = from.size(); axis < place.strides.size(); ++axis) {
    strides.push_back(place.strides[axis]);
  }
  place.strides = std::move(strides);
  return true;
}

/// Those of C order as far as they fit, since they lead nowhere.
Strides strides_without_items(std::span<const int64_t> shape, int64_t unit) {
  Strides strides(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = unit;
    if (__builtin_mul_overflow(unit, shape[axis], &unit)) strides[axis] = unit = 0;
  }
  return strides;
}

/// Reshapes the leading fixed axes in C order. On failure the root is no longer valid.
bool reshape_in_place(Node& root, std::span<const int64_t> to) {
  const Extents from(std::span(root.extents).first(root.fixed_prefix()));
  const bool empty = item_count(from) == 0;
  // Whether a vast shape without items is refused must not depend on the view's strides.
  if (empty) packed_strides(to, root.dtype.datasize());
  bool possible = true;
  for_each_place(root, [&](Place& place) {
    if (!empty) {
      possible = possible && restride(place, from, to);
      return;
    }
    Strides strides = strides_without_items(to, std::abs(place.stride(from.size() - 1)));
    for (size_t axis = from.size(); axis < place.strides.size(); ++axis) {
      strides.push_back(place.strides[axis]);
    }
    place.strides = std::move(strides);
  });
  if (from.empty() && !root.columns && root.rank() == 0) {
    root.data.strides = packed_strides(to, root.dtype.datasize());
  }
  Extents extents(to);
  extents.append(std::span(root.extents).subspan(from.size()));
  root.extents = std::move(extents);
  if (!root.lists.empty()) {
    root.lists.erase(root.lists.begin(), root.lists.begin() + std::ssize(from));
    root.lists.insert(root.lists.begin(), to.size(), Lists{});
  }
  root.outer_var = false;
  return possible;
}

void reverse_leading(Node& root, size_t count) {
  Axes order(count);
  for (size_t axis = 0; axis < count; ++axis) order[axis] = count - 1 - axis;
  permute_axes(root, order);
}

Node reshape(const lam_array* array, std::span<const int64_t> wanted, uint32_t flags) {
  Node root = opened(array);
  const auto dims = array->shape();
  const auto from = dims.first(std::find(dims.begin(), dims.end(), LAM_RAGGED) - dims.begin());
  Extents shape = inferred_shape(from, wanted);
  const auto copy = [&] {
    if ((flags & LAM_RESHAPE_MAY_COPY) == 0) {
      fail(LAM_ERROR_VALUE, "cannot reshape this view of shape {} to {} without a copy",
           shape_text(from), shape_text(shape));
    }
    root = compact_copy(root);
  };
  if (root.fixed_prefix() != from.size()) copy();

  const bool fortran = (flags & LAM_RESHAPE_FORTRAN) != 0;
  Extents to = shape;
  if (fortran) {
    reverse_leading(root, from.size());
    std::reverse(to.begin(), to.end());
  }
  Node result = root;
  if (!reshape_in_place(result, to)) {
    copy();
    result = std::move(root);
    reshape_in_place(result, to);
  }
  if (fortran) reverse_leading(result, to.size());
  return result;
}

Node broadcast(const lam_array* array, std::span<const int64_t> shape) {
  Node root = opened(array);
  const auto from = array->shape();
  const auto refuse = [&] {
    fail(LAM_ERROR_VALUE, "cannot broadcast shape {} to {}", shape_text(from), shape_text(shape));
  };
  if (shape.size() < from.size()) refuse();
  const size_t added = shape.size() - from.size();
  int64_t count = 1;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    count = checked_mul(count, std::max<int64_t>(shape[dim], 1));
    if (dim >= added && from[dim - added] == shape[dim]) continue;
    if (shape[dim] < 0 || (dim >= added && from[dim - added] != 1)) refuse();
    if (dim < added) {
      insert_axis(root, dim, shape[dim]);
    } else {
      take_range(root, axis_of(root, dim), {0, 0, shape[dim]});
    }
  }
  root.readonly = true;
  return root;
}

}  // namespace
}  // namespace lamina::core

using namespace lamina;
using namespace lamina::core;

lam_error* lam_array_transpose(const lam_array* array, const int32_t* axes, int32_t count,
                               lam_array** out) {
  return produce(out, [&] {
    Axes dims = checked_dims(required(array, "array"), axes, count);
    if (axes == nullptr) std::reverse(dims.begin(), dims.end());
    if (std::ssize(dims) != array->ndim()) {
      fail(LAM_ERROR_VALUE, "transposing {} needs {} axes, not {}", brief(array->root),
           array->ndim(), count);
    }
    if (array->root.lists.empty()) {
      return edit_array([&](Node& root) { permute_axes(root, dims); }, array->root);
    }
    return make_array(transpose(opened(array), dims));
  });
}

lam_error* lam_array_reshape(const lam_array* array, int32_t ndim, const int64_t* shape,
                             uint32_t flags, lam_array** out) {
  return produce(out, [&] {
    check_flags(flags, LAM_RESHAPE_MAY_COPY | LAM_RESHAPE_FORTRAN);
    return make_array(reshape(array, required_shape(shape, ndim), flags));
  });
}

lam_error* lam_array_broadcast(const lam_array* array, int32_t ndim, const int64_t* shape,
                               lam_array** out) {
  return produce(out, [&] { return make_array(broadcast(array, required_shape(shape, ndim))); });
}

lam_error* lam_array_squeeze(const lam_array* array, const int32_t* axes, int32_t count,
                             lam_array** out) {
  return produce(out, [&] {
    Node root = opened(array);
    Axes dims = checked_dims(*array, axes, count);
    std::sort(dims.begin(), dims.end(), std::greater());
    for (const size_t dim : dims) {
      if (array->shape()[dim] == 1) {
        take_item(root, axis_of(root, dim), 0);
      } else if (axes != nullptr) {
        fail(LAM_ERROR_VALUE, "cannot squeeze axis {} of shape {}: its extent is not 1", dim,
             shape_text(array->shape()));
      }
    }
    return make_array(std::move(root));
  });
}

lam_error* lam_array_flip(const lam_array* array, const int32_t* axes, int32_t count,
                          lam_array** out) {
  return produce(out, [&] {
    Node root = root_of(array);
    for (const size_t dim : checked_dims(*array, axes, count)) {
      cut_axis(root, axis_of(root, dim), {LAM_OMITTED, LAM_OMITTED, -1});
    }
    return make_array(std::move(root));
  });
}

lam_error* lam_array_split(const lam_array* array, int32_t axis, int64_t count, lam_array** parts) {
  return guard([&] {
    const Node root = opened(array);
    const size_t dim = checked_dim(*array, axis);
    const int64_t extent = array->shape()[dim];
    if (extent == LAM_RAGGED) {
      fail(LAM_ERROR_TYPE, "cannot split the ragged axis {} of {}", dim, brief(root));
    }
    if (count < 1) fail(LAM_ERROR_VALUE, "cannot split an array into {} parts", count);
    required_list(parts, count, "parts");
    std::vector<ArrayRef> views;
    views.reserve(count);
    for (int64_t i = 0, start = 0; i < count; ++i) {
      const int64_t stop = start + extent / count + (i < extent % count ? 1 : 0);
      Node part = root;
      cut_axis(part, axis_of(root, dim), {start, stop, 1});
      views.push_back(make_array(std::move(part)));
      start = stop;
    }
    for (ArrayRef& view : views) *parts++ = view.release();
  });
}

lam_error* lam_array_readonly(const lam_array* array, lam_array** out) {
  return produce(out, [&] {
    Node root = root_of(array);
    root.readonly = true;
    return make_array(std::move(root));
  });
}

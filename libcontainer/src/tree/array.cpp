// Making and inspecting arrays.
#include "tree/array.hpp"

#include "lamina/device.h"
#include "lamina/strided.h"
#include "lamina/support/checked.hpp"
#include "lamina/support/numbers_view.hpp"
#include "tree/layout.hpp"
#include "tree/misfit.hpp"
#include "view/edit.hpp"

using namespace lamina;
using namespace lamina::core;

void lam_array::destroy() noexcept {
  if (!is_in_block) {
    delete this;
    return;
  }
  const BlockRef host = std::move(root.data.block);
  std::destroy_at(this);
}

void lam_array::seal_irregular() {
  if (!root.lists.empty()) settle_outer(root);
  if (root.lists.empty()) {
    // Callers borrow these, and expect a stride for each dimension.
    root.data.strides.resize(root.rank());
    if (root.masks.has_own) root.masks.bits.back().strides.resize(root.rank());
  } else {
    for (size_t axis = 0; axis < root.rank(); ++axis) {
      if (!root.is_picked(axis)) ragged_shape.push_back(root.extents[axis]);
    }
    const Spot outer{&root};
    if (!outer.is_fixed() && !outer.is_picked() && outer.sort() == Dim::kVar) {
      present_shape = ragged_shape;
      present_shape[0] = Cursor(root).enter(outer).length;  // a missing list keeps its length
    }
  }
  if (ndim() > LAM_MAX_DIMS) check_ndim(ndim());
}

bool lam_array::is_outer_present() const noexcept {
  // The bitmaps of lists are always on the host.
  return std::ranges::all_of(root.lists[0].masks.bits, [](const Place& bits) {
    return lam_bits_count(bits.block->data(), bits.offset, 1, 1) == 1;
  });
}

namespace lamina::core {
namespace {

Plan whole_plan(const Node& root) {
  Plan plan = Plan::of(root);
  if (root.outer_var) plan = Plan::dimension(LAM_TAG_VAR_DIM, 0, false, std::move(plan.item()));
  return plan;
}

/// The type of a strided array, with its steps, or null if steps cannot say what the strides do.
Type stepped_type(const Node& root) {
  const int64_t itemsize = root.dtype.datasize();
  if (itemsize == 0) return {};
  Type type = root.dtype;
  for (size_t axis = root.rank(); axis-- > 0;) {
    const int64_t stride = root.data.strides[axis];
    if (stride % itemsize != 0) return {};
    const bool new_axis = root.extents[axis] == 1 && stride == 0;
    type =
        new_axis ? Type::fixed(1, type) : Type::fixed(root.extents[axis], stride / itemsize, type);
  }
  return type;
}

Type concrete_type(const lam_type* type, const char* name) {
  Type result = Type::borrow(required_handle(type, name));
  if (!result.concrete()) {
    fail(LAM_ERROR_VALUE, "the type {} is abstract, so only a value can give it a layout",
         brief(result));
  }
  return result;
}

Type element_type(const lam_type* dtype) {
  Type result = concrete_type(dtype, "dtype");
  if (result.ndim() != 0) fail(LAM_ERROR_TYPE, "the dtype {} has dimensions", brief(result));
  return result;
}

void check_wrappable(const Type& type) {
  if (type.is(LAM_TYPE_HAS_OPTIONAL | LAM_TYPE_HAS_POINTERS)) {
    fail(LAM_ERROR_TYPE, "plain memory cannot hold {}, which needs validity bits or pointers",
         brief(type));
  }
}

LayoutOptions read_layout(const lam_array_options* given) {
  const auto options = read_options(given);
  LayoutOptions layout = layout_options(options.order, options.storage, options.allocator);
  if (options.uninitialized != 0) layout.dirty = Dirty::kNumbers;
  layout.device = options.device;
  if (options.device != nullptr && options.allocator != nullptr) {
    fail(LAM_ERROR_VALUE, "an allocator cannot be used on {}", lam_device_name(options.device));
  }
  return layout;
}

/// What kernels ask for most, a few numbers in C order that they will write, in one allocation.
/// Null for anything else.
ArrayRef new_small_array(const lam_type* dtype, std::span<const int64_t> shape,
                         const lam_array_options* options) {
  constexpr size_t kMostDims = 4;
  if (options == nullptr || options->struct_size != sizeof *options ||
      options->uninitialized == 0 || options->allocator != nullptr || options->device != nullptr ||
      (options->order != LAM_ORDER_DEFAULT && options->order != LAM_ORDER_C) ||
      options->storage != LAM_STORAGE_DEFAULT || shape.size() > kMostDims) {
    return {};
  }
  const int32_t tag = lam_type_tag(dtype);
  if (tag == 0 || kind_of(tag) != Kind::kNumber || (lam_type_flags(dtype) & LAM_TYPE_OPTIONAL) != 0)
    return {};
  int64_t strides[kMostDims];
  int64_t size = lam_type_datasize(dtype);
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (static_cast<uint64_t>(shape[axis]) >= kLargeBlock) return {};
    strides[axis] = size;
    size *= shape[axis];
    if (static_cast<uint64_t>(size) >= kLargeBlock) return {};
  }
  BlockRef block = lam_block::allocate_with_room(size, sizeof(lam_array));
  ArrayRef array = ArrayRef::adopt(new (block->room()) lam_array);
  array->is_in_block = true;
  Node& root = array->root;
  root.data.block = std::move(block);
  root.dtype = Type::borrow(dtype);
  root.tag = tag;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    root.extents.push_back(shape[axis]);
    root.data.strides.push_back(strides[axis]);
  }
  return array;
}

}  // namespace

void check_ndim(int64_t ndim) {
  if (ndim > LAM_MAX_DIMS) {
    fail(LAM_ERROR_VALUE, "{} dimensions are past the limit of {}", ndim, int{LAM_MAX_DIMS});
  }
}

Place required_place(const lam_place* place, const char* name, std::span<const int64_t> shape,
                     int64_t unit, int64_t units_per_byte) {
  Place result;
  result.block = BlockRef::borrow(&required(required(place, name).block, "block"));
  const bool empty = item_count(shape) == 0;
  result.strides = place->strides != nullptr ? Strides(std::span(place->strides, shape.size()))
                                             : packed_strides(shape, unit);
  int64_t low = place->offset;
  int64_t high = checked_add(low, empty ? 0 : unit);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t reach = checked_mul(result.strides[axis], std::max<int64_t>(shape[axis] - 1, 0));
    int64_t& end = reach < 0 ? low : high;
    end = checked_add(end, reach);
  }
  const int64_t size = checked_mul(result.block->size(), units_per_byte);
  if (!empty && (low < 0 || high > size)) {
    fail(LAM_ERROR_VALUE, "the {} of shape {} would reach from {} {} to {}, but the block has {}",
         name, shape_text(shape), units_per_byte == 1 ? "byte" : "bit", low, high, size);
  }
  result.offset = empty ? std::clamp<int64_t>(place->offset, 0, size) : place->offset;
  return result;
}

std::string brief(const Node& root) { return brief(pattern_of(whole_plan(root))); }

}  // namespace lamina::core

void lam_array_retain(const lam_array* array) {
  if (array != nullptr) array->retain();
}

void lam_array_release(const lam_array* array) {
  if (array != nullptr) array->release();
}

lam_error* lam_array_empty(const lam_type* type, const lam_array_options* options,
                           lam_array** out) {
  return produce(out, [&] {
    Plan plan = Plan::of(concrete_type(type, "type"));
    LayoutOptions layout = read_layout(options);
    const bool fortran = wants_fortran(plan.type);
    if (read_options(options).order == LAM_ORDER_DEFAULT) layout.fortran = fortran;
    return make_array(lay_out({}, plan, layout));
  });
}

lam_error* lam_array_new(const lam_type* dtype, int32_t ndim, const int64_t* shape,
                         const lam_array_options* options, lam_array** out) {
  return produce(out, [&] {
    const auto extents = required_shape(shape, ndim);
    if (ArrayRef array = new_small_array(dtype, extents, options)) return array;
    const LayoutOptions layout = read_layout(options);
    if (const int32_t tag = lam_type_tag(dtype); tag != 0 && kind_of(tag) == Kind::kNumber) {
      return edit_array([&](Node& root) { lay_out_numbers(root, extents, dtype, layout); });
    }
    Plan plan = Plan::of(element_type(dtype));
    return make_array(lay_out(extents, plan, layout));
  });
}

lam_error* lam_array_wrap(const lam_type* dtype, int32_t ndim, const int64_t* shape,
                          const lam_place* data, lam_array** out) {
  return produce(out, [&] {
    Type element = element_type(dtype);
    check_wrappable(element);
    const auto extents = required_shape(shape, ndim);
    Place place = required_place(data, "data", extents, element.datasize());
    if (kind_of(element.tag()) == Kind::kNumber) {
      return edit_array([&](Node& root) {
        root.extents.append(extents);
        root.set_dtype(std::move(element));
        root.data = std::move(place);
      });
    }
    Plan plan = Plan::of(element);
    return make_array(lay_over(extents, plan, std::move(place)));
  });
}

lam_error* lam_array_wrap_type(const lam_type* type, const lam_block* block, int64_t offset,
                               lam_array** out) {
  return produce(out, [&] {
    Plan plan = Plan::of(concrete_type(type, "type"));
    check_wrappable(plan.type);
    const lam_place data{block, offset, nullptr};
    return make_array(lay_over({}, plan, required_place(&data, "data", {}, plan.type.datasize())));
  });
}

uint32_t lam_array_flags(const lam_array* array) {
  if (array == nullptr) return 0;
  const Node& root = array->root;
  const auto shape = array->shape();
  uint32_t flags = is_readonly(root) ? LAM_ARRAY_READONLY : 0;
  if (root.columns) flags |= LAM_ARRAY_COLUMNS;
  if (std::find(shape.begin(), shape.end(), LAM_RAGGED) == shape.end()) {
    flags |= LAM_ARRAY_RECTANGULAR;
  }
  if (array->strided()) {
    const int64_t size = root.dtype.datasize();
    flags |= LAM_ARRAY_STRIDED;
    if (is_packed(shape, root.data, size)) flags |= LAM_ARRAY_C_CONTIGUOUS;
    if (is_packed(shape, root.data, size, true)) flags |= LAM_ARRAY_F_CONTIGUOUS;
  }
  return flags;
}

int32_t lam_array_ndim(const lam_array* array) { return array != nullptr ? array->ndim() : 0; }

const int64_t* lam_array_shape(const lam_array* array) {
  return array != nullptr ? array->shape().data() : nullptr;
}

int32_t lam_array_dim_tag(const lam_array* array, int32_t dim, lam_bool* optional) {
  if (optional != nullptr) *optional = 0;
  if (array == nullptr || dim < 0 || dim >= array->ndim()) return 0;
  const size_t axis = axis_of(array->root, dim);
  const Spot spot{&array->root, axis, axis};
  if (optional != nullptr) *optional = !spot.masks().empty();
  if (spot.sort() == Dim::kFixed) return LAM_TAG_FIXED_DIM;
  return spot.sort() == Dim::kVar ? LAM_TAG_VAR_DIM : LAM_TAG_ARRAY_DIM;
}

const lam_type* lam_array_dtype(const lam_array* array) {
  return array != nullptr ? array->root.dtype.get() : nullptr;
}

void* lam_array_data(const lam_array* array) {
  if (array == nullptr || !array->strided()) return nullptr;
  return array->root.data.block->data() + array->root.data.offset;
}

const int64_t* lam_array_strides(const lam_array* array) {
  return array != nullptr && array->strided() ? array->root.data.strides.data() : nullptr;
}

const int64_t* lam_private_view_numbers(const lam_array* array, NumbersView* view) {
  if (array == nullptr || array->root.kind != Kind::kNumber || !array->strided()) return nullptr;
  const Node& root = array->root;
  const lam_device* const device = root.data.block->device();
  if (device != nullptr && lam_device_processor(device) != nullptr) return nullptr;
  view->data = root.data.block->data() + root.data.offset;
  view->type = root.dtype.get();
  view->tag = root.tag;
  view->shape = root.extents;
  view->is_optional = !root.masks.empty();
  if (view->is_optional) {
    view->type = lam_type_primitive(root.tag, lam_type_flags(view->type) & LAM_TYPE_BIG_ENDIAN);
  }
  return root.data.strides.data();
}

lam_bool lam_array_places(const lam_array* array, lam_place* data, lam_place* validity) {
  if (array == nullptr || !array->strided()) return 0;
  const auto show = [](const Place& place) {
    return lam_place{place.block.get(), place.offset, place.strides.data()};
  };
  const Node& root = array->root;
  if (data != nullptr) *data = show(root.data);
  if (validity != nullptr) *validity = root.masks.empty() ? lam_place{} : show(root.masks.own());
  return 1;
}

lam_error* lam_array_type(const lam_array* array, lam_type** out) {
  return produce(out, [&] {
    const Node& root = root_of(array);
    if (root.lists.empty() && !root.columns && !root.outer_var) {
      if (Type type = stepped_type(root)) return type;
    }
    Plan plan = whole_plan(root);
    Cursor cursor(root);
    measure(plan, Lane::repeat(cursor, {&root}), 1, !root.has_picked());
    return type_of(plan);
  });
}

lam_error* lam_array_pattern(const lam_array* array, lam_type** out) {
  return produce(out, [&] { return pattern_of(whole_plan(root_of(array))); });
}

lam_error* lam_array_length(const lam_array* array, int64_t* out) {
  return guard([&] {
    const Node& root = root_of(array);
    int64_t& length = required(out, "out");
    if (root.rank() != 0 && root.is_fixed(0)) {
      length = root.extents[0];
      return;
    }
    Cursor cursor(root);
    Spot spot = cursor.settle({&root});
    while (cursor.present(spot) && spot.is(Kind::kWrapper)) spot = spot.child();
    if (!cursor.present(spot)) fail(LAM_ERROR_TYPE, "a missing value has no length");
    if (spot.is_list()) {
      length = cursor.enter(spot).length;
    } else if (spot.is(Kind::kStruct) || spot.is(Kind::kUnion)) {
      length = std::ssize(spot.node->children);
    } else {
      fail(LAM_ERROR_TYPE, "a scalar of type {} has no length", brief(root));
    }
  });
}

lam_bool lam_array_may_overlap(const lam_array* left, const lam_array* right) {
  if (left == nullptr || right == nullptr) return 0;
  bool overlap = true;  // without memory to find out, they may
  lam_error_release(guard([&] { overlap = may_overlap(left->root, right->root); }));
  return overlap;
}

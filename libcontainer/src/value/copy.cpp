#include "value/copy.hpp"

#include <cstring>

#include "device/relocate.hpp"
#include "lamina/device.h"
#include "lamina/strided.h"
#include "tree/array.hpp"
#include "tree/layout.hpp"
#include "tree/misfit.hpp"
#include "value/list_copy.hpp"
#include "value/transfer.hpp"
#include "view/edit.hpp"

namespace lamina::core {
namespace {

Node filled(Node copy, const Node& source) {
  initialise(copy, source);
  copy.outer_var = source.outer_var && copy.rank() != 0;
  settle_outer(copy);
  return copy;
}

Node copy_as(const Node& source, Plan& plan, LayoutOptions layout) {
  Cursor cursor(source);
  measure(plan, Lane::repeat(cursor, {&source}), 1);
  layout.dirty = Dirty::kPresentNumbers;
  layout.device = processor_of(source);
  return filled(lay_out({}, plan, layout), source);
}

/// The first `count` dimensions of a plan over another element.
Plan with_element(Plan plan, int32_t count, Plan element, Flexible flexible) {
  if (count == 0) return element;
  const bool as_var = plan.tag == LAM_TAG_ARRAY_DIM && flexible == Flexible::kAsVar;
  return Plan::dimension(
      as_var ? LAM_TAG_VAR_DIM : plan.tag, plan.extent, plan.optional,
      with_element(std::move(plan.item()), count - 1, std::move(element), flexible));
}

Plan& element_of(Plan& plan, int32_t& ndim) {
  Plan* element = &plan;
  for (ndim = 0; element->is_dimension(); ++ndim) element = &element->item();
  return *element;
}

/// The plan of a copy whose element is `dtype`. A typedef, constructor or ref may take in the last
/// dimensions, or give up its own.
Plan converted_plan(Node source, const Type& dtype) {
  if (dtype.ndim() != 0) fail(LAM_ERROR_TYPE, "the dtype {} has dimensions", brief(dtype));
  const int32_t ndim = list_depth(source) - list_depth(dtype);
  if (list_depth(dtype) < list_depth(source.dtype)) unwrap_element(source);
  const bool optional =
      dtype.optional() || (!source.masks.empty() && list_depth(dtype) == list_depth(source.dtype));
  Plan element = Plan::of(dtype.with_optional(optional));
  if (element.open) fail(LAM_ERROR_VALUE, "cannot convert to the abstract type {}", brief(dtype));
  if (ndim < 0) fail(LAM_ERROR_TYPE, "cannot convert {} to {}", brief(source), brief(dtype));
  return with_element(Plan::of(source), ndim, std::move(element), Flexible::kKept);
}

/// The element as a struct, in which all instances of a ragged field share one set of offsets.
Type struct_type(const Node& source, Plan plan) {
  Cursor cursor(source);
  measure(plan, Lane::repeat(cursor, {&source}), 1, !source.has_picked());
  Type dtype = type_of(plan).dtype();
  if (!dtype.concrete()) {
    fail(LAM_ERROR_TYPE, "{} cannot be stored as structs, since its ragged fields differ in length",
         brief(source));
  }
  return dtype;
}

bool has_structs(const Node& node) {
  return (!node.columns && (node.kind == Kind::kStruct || node.kind == Kind::kUnion)) ||
         std::any_of(node.children.begin(), node.children.end(), has_structs);
}

/// For numbers of the host without `?`, under fixed dimensions.
void copy_numbers(Node& copy, const Node& source, const LayoutOptions& layout) {
  constexpr int64_t kOneThread = 64 * int64_t{1024};  // bytes
  lay_out_numbers(copy, source.extents, source.dtype.get(), layout);
  copy.outer_var = source.outer_var;
  std::byte* const to = copy.data.block->data();
  const std::byte* const from = source.data.block->data() + source.data.offset;
  const int64_t size = copy.data.block->size();
  const bool keeps_bytes = source.tag != LAM_TAG_BOOL;  // which becomes 0 or 1
  if (keeps_bytes && size <= kOneThread && copy.data.strides == source.data.strides) {
    std::memcpy(to, from, size);
  } else {
    const lam_type* const type = source.dtype.get();
    check(lam_strided_copy(static_cast<int32_t>(source.rank()), source.extents.data(), type, to,
                           copy.data.strides.data(), type, from, source.data.strides.data()));
  }
}

ArrayRef copy(const lam_array& array, const lam_copy_options& options) {
  const Node& source = array.root;
  LayoutOptions layout = layout_options(options.order, options.storage, options.allocator);
  layout.device = processor_of(source);
  if (layout.device != nullptr && options.allocator != nullptr) {
    fail(LAM_ERROR_VALUE, "an allocator cannot be used on {}", lam_device_name(layout.device));
  }

  Type dtype = options.dtype != nullptr ? Type::borrow(options.dtype) : source.dtype;
  if (!source.masks.empty() && kind_of(dtype.tag()) == Kind::kNumber) dtype = dtype.with_optional();
  const bool converts = dtype.get() != source.dtype.get() && dtype != source.dtype;
  if (options.if_needed != 0 && !converts && is_compact(source, layout.fortran, options.storage)) {
    return ArrayRef::borrow(&array);
  }
  if (source.lists.empty() && source.kind == Kind::kNumber && kind_of(dtype.tag()) == source.kind) {
    layout.dirty = source.masks.inherited() == 0 ? Dirty::kNumbers : Dirty::kNone;
    if (!converts && source.masks.empty() && layout.device == nullptr) {
      return edit_array([&](Node& root) { copy_numbers(root, source, layout); });
    }
    Node numbers;
    lay_out_numbers(numbers, source.extents, dtype.get(), layout);
    return make_array(filled(std::move(numbers), source));
  }
  if (!converts && !layout.fortran && options.allocator == nullptr) {
    if (std::optional<Node> lists = copy_simple_lists(source)) return make_array(std::move(*lists));
  }
  Plan plan = converts ? converted_plan(source, dtype) : Plan::of(source);
  if (converts && options.storage == LAM_STORAGE_DEFAULT) layout.columns = source.columns;
  if (options.storage == LAM_STORAGE_STRUCTS) {
    int32_t ndim = 0;
    Type element = element_of(plan, ndim).type;
    if (!element.concrete()) element = struct_type(source, plan);
    plan = with_element(std::move(plan), ndim, Plan::of(element), Flexible::kKept);
  }
  return make_array(copy_as(source, plan, layout));
}

}  // namespace

bool is_compact(const Node& root, bool fortran, int32_t storage) {
  const size_t axis = root.fixed_prefix();
  const auto shape = std::span(root.extents).first(axis);
  const Masks& masks = Spot{&root, axis, axis}.masks();
  if (masks.inherited() != 0 || (masks.has_own && !is_packed(shape, masks.own(), 1, fortran))) {
    return false;
  }
  if (axis < root.rank()) {
    return !fortran && item_count(shape) != 0 && lists_are_packed(root, 0, axis) &&
           is_compact(items_of_lists(root), false, storage);
  }
  if (!root.columns) {
    return !(storage == LAM_STORAGE_COLUMNS && has_structs(root)) &&
           is_packed(shape, root.data, root.dtype.datasize(), fortran);
  }
  if (storage == LAM_STORAGE_STRUCTS ||
      (root.kind == Kind::kUnion && !is_packed(shape, root.data, 1, fortran))) {
    return false;
  }
  Node present = root;
  present.masks = {};
  for (size_t i = 0; i < root.children.size(); ++i) {
    if (!is_compact(member_of(present, i), fortran, storage)) return false;
  }
  return true;
}

Node compact_copy(const Node& root, Flexible flexible) {
  if (std::optional<Node> lists = copy_simple_lists(root)) return std::move(*lists);
  Plan plan = Plan::of(root);
  if (flexible == Flexible::kAsVar) {
    int32_t ndim = 0;
    Plan element = std::move(element_of(plan, ndim));
    plan = with_element(std::move(plan), ndim, std::move(element), flexible);
  }
  return copy_as(root, plan, {});
}

void assign(const Node& target, const Node& source) {
  if (is_readonly(target)) fail(LAM_ERROR_VALUE, "cannot assign to a read-only array");
  if (const lam_device* device = processor_of(target); device != processor_of(source)) {
    assign_apart(target, moved(source, device));
  } else if (may_overlap(target, source)) {
    assign_apart(target, compact_copy(source));
  } else {
    assign_apart(target, source);
  }
}

}  // namespace lamina::core

using namespace lamina;
using namespace lamina::core;

lam_error* lam_array_copy(const lam_array* array, const lam_copy_options* options,
                          lam_array** out) {
  return produce(out, [&] { return copy(required(array, "array"), read_options(options)); });
}

lam_error* lam_array_assign(const lam_array* target, const lam_array* source) {
  return guard([&] { assign(root_of(target, "target"), root_of(source, "source")); });
}

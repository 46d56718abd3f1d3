// Dimensions and their layout.
#include "lamina/support/checked.hpp"
#include "text/print.hpp"
#include "tree/build.hpp"

namespace lamina {
namespace {

Draft draft_dimension(int32_t tag, const Node& item, Room room = {}) {
  check_nestable(item);
  room.children = 1;
  Draft node(tag, room);
  node.add_child(item);
  node->ndim = static_cast<int16_t>(item.ndim + 1);
  node->element = &item.dtype();
  node->traits |= item.traits & (kRagged | kHasOffsets | kGaps);
  return node;
}

void set_sizes(Node& node, int64_t datasize, const Node& item) {
  node.flags |= LAM_TYPE_CONCRETE;
  node.datasize = datasize;
  node.itemsize = item.itemsize;
  node.align = item.align;
}

void refuse_offsets(const Node& item, std::string_view above) {
  if (item.has(kHasOffsets)) {
    fail(LAM_ERROR_VALUE, "a var dimension under {} takes no offsets", above);
  }
}

/// For a run of fixed dimensions with at least one element.
bool is_fortran_order(const Node& run) {
  int64_t expected = 1;
  for (const Node* node = &run; node->ndim != 0; node = &node->item()) {
    if (node->number > 1 && node->step != expected) return false;
    expected *= node->number;
  }
  return true;
}

void mark_contiguity(Node& node, const Node& item) {
  if (node.elements == 0) {
    node.flags |= kContiguous;
    node.traits &= ~kGaps;
    return;
  }
  if (item.is(LAM_TYPE_C_CONTIGUOUS) && (node.number == 1 || node.step == item.elements)) {
    node.flags |= LAM_TYPE_C_CONTIGUOUS;
  } else {
    node.traits |= kGaps;
  }
  if (is_fortran_order(node)) node.flags |= LAM_TYPE_F_CONTIGUOUS;
}

void mark_var_contiguity(Node& node) {
  if (!node.has(kGaps) && (node.copies == 1 || node.copies == kAnyCopies)) {
    node.flags |= LAM_TYPE_VAR_CONTIGUOUS;
  }
}

int64_t copies_above(int64_t extent, const Node& item) {
  if (item.copies == kAnyCopies || (extent == 0 && item.copies == 0)) return kAnyCopies;
  if (extent == 0 || item.copies % extent != 0) {
    fail(LAM_ERROR_VALUE, "the extent {} does not fit the offsets below it, which are for {} items",
         extent, item.copies);
  }
  return item.copies / extent;
}

NodeRef fixed_with_step(int64_t extent, int64_t step, const Node& item) {
  if (extent < 0) fail(LAM_ERROR_VALUE, "a dimension cannot have the negative extent {}", extent);
  Draft node = draft_dimension(LAM_TAG_FIXED_DIM, item);
  node->number = extent;
  node.hash_in(extent);
  if (!item.concrete()) return node.finish();

  node->step = step;
  node.hash_in(step);
  node->elements = checked_mul(extent, item.elements);
  const int64_t distance = checked_mul(step, step < 0 ? -1 : 1);
  node->span = node->elements == 0 ? 0 : checked_add(item.span, checked_mul(extent - 1, distance));
  if (item.has(kHasOffsets)) {
    node->copies = copies_above(extent, item);
    set_sizes(*node, item.datasize, item);  // the offsets already count every list
    mark_var_contiguity(*node);
  } else if (item.has(kRagged)) {
    set_sizes(*node, checked_mul(node->span, kSlotSize), item);
  } else {
    checked_mul(distance, item.itemsize);  // so that every stride fits
    set_sizes(*node, checked_mul(node->span, item.itemsize), item);
    mark_contiguity(*node, item);
  }
  return node.finish();
}

Draft draft_var(const Node& item, size_t offsets) {
  Draft node = draft_dimension(LAM_TAG_VAR_DIM, item, {.offsets = offsets});
  node->flags |= LAM_TYPE_HAS_VAR;
  node->traits |= kRagged;
  return node;
}

NodeRef fortran_from(const Node& type, int64_t step) {
  if (type.ndim == 0) return share(type);
  const int64_t next = type.ndim > 1 ? checked_mul(step, type.number) : 0;
  return fixed_with_step(type.number, step, *fortran_from(type.item(), next));
}

}  // namespace

NodeRef make_fixed(int64_t extent, const Node& item) {
  return fixed_with_step(extent, item.span, item);
}

NodeRef make_fixed(int64_t extent, int64_t step, const Node& item) {
  if (!item.concrete()) {
    fail(LAM_ERROR_VALUE, "a step needs a concrete item, not '{}'", describe(item));
  }
  if (item.has(kRagged)) {
    fail(LAM_ERROR_VALUE, "a fixed dimension above a var or array dimension takes no step");
  }
  return fixed_with_step(extent, step, item);
}

NodeRef make_var(const Node& item) {
  refuse_offsets(item, "one without offsets");
  return draft_var(item, 0).finish();
}

NodeRef make_var(std::span<const int64_t> offsets, const Node& item) {
  if (!item.concrete()) {
    fail(LAM_ERROR_VALUE, "offsets need a concrete item, not '{}'", describe(item));
  }
  if (offsets.empty()) fail(LAM_ERROR_VALUE, "a var dimension needs at least one offset");
  if (offsets.front() < 0) fail(LAM_ERROR_VALUE, "the offset {} is negative", offsets.front());
  if (const auto drop = std::is_sorted_until(offsets.begin(), offsets.end());
      drop != offsets.end()) {
    fail(LAM_ERROR_VALUE, "offsets cannot decrease, but {} follows {}", *drop, *(drop - 1));
  }
  const bool nested = item.has(kHasOffsets);
  if (nested && item.copies != kAnyCopies && item.copies != offsets.back()) {
    fail(LAM_ERROR_VALUE, "the last offset is {}, but the offsets below it are for {} items",
         offsets.back(), item.copies);
  }

  Draft node = draft_var(item, offsets.size());
  std::copy(offsets.begin(), offsets.end(), node->offsets.begin());
  node.hash_in(hash_text({reinterpret_cast<const char*>(offsets.data()), offsets.size_bytes()}));
  node->copies = std::ssize(offsets) - 1;
  node->traits |= kHasOffsets | (offsets.front() != 0 ? kGaps : 0);
  set_sizes(*node, nested ? item.datasize : checked_mul(offsets.back(), item.datasize), item);
  mark_var_contiguity(*node);
  return node.finish();
}

NodeRef make_array(const Node& item) {
  refuse_offsets(item, "an array dimension");
  if (item.has(kHasRef)) fail(LAM_ERROR_VALUE, "an array dimension cannot hold a ref");
  Draft node = draft_dimension(LAM_TAG_ARRAY_DIM, item);
  node->flags |= LAM_TYPE_HAS_POINTERS;
  node->traits |= kRagged;
  if (item.concrete()) {
    set_sizes(*node, kSlotSize, item);
    node->align = kSlotAlign;
  }
  return node.finish();
}

NodeRef make_symbolic(std::string_view name, const Node& item) {
  check_capitalized(name, "a dimension");
  refuse_offsets(item, "a symbolic dimension");
  Draft node = draft_dimension(LAM_TAG_SYMBOLIC_DIM, item, {.text = name.size() + 1});
  node.set_name(name);
  return node.finish();
}

NodeRef make_ellipsis(int32_t tag, std::string_view name, const Node& item) {
  if (!is_ellipsis_tag(tag)) fail(LAM_ERROR_VALUE, "{} is not the tag of an ellipsis", tag);
  refuse_offsets(item, "an ellipsis");
  Draft node = draft_dimension(tag, item, {.text = name.size() + 1});
  if (!name.empty()) {
    if (tag != LAM_TAG_ELLIPSIS_DIM) fail(LAM_ERROR_VALUE, "var... and array... take no name");
    check_capitalized(name, "an ellipsis");
    node.set_name(name);
  }
  if (tag == LAM_TAG_VAR_ELLIPSIS_DIM) node->flags |= LAM_TYPE_HAS_VAR;
  if (tag == LAM_TAG_ARRAY_ELLIPSIS_DIM) node->flags |= LAM_TYPE_HAS_POINTERS;
  return node.finish();
}

NodeRef make_fortran(const Node& type) {
  if (type.tag != LAM_TAG_FIXED_DIM || !type.is(LAM_TYPE_C_CONTIGUOUS)) {
    fail(LAM_ERROR_VALUE, "Fortran order needs concrete, C-contiguous fixed dimensions, not '{}'",
         describe(type, LAM_STYLE_LOSSLESS));
  }
  return fortran_from(type, 1);
}

NodeRef make_demand(uint32_t demand, const Node& type) {
  if (demand != LAM_TYPE_DEMANDS_C && demand != LAM_TYPE_DEMANDS_F) {
    fail(LAM_ERROR_VALUE, "a demand is LAM_TYPE_DEMANDS_C or LAM_TYPE_DEMANDS_F, not {}", demand);
  }
  const bool fixed = type.tag == LAM_TAG_FIXED_DIM || type.tag == LAM_TAG_SYMBOLIC_DIM ||
                     type.tag == LAM_TAG_ELLIPSIS_DIM;
  if (!fixed || type.has(kRagged)) {
    fail(LAM_ERROR_VALUE, "C[] and F[] apply to fixed dimensions, not to '{}'", describe(type));
  }
  if (type.is(kDemands & ~demand)) fail(LAM_ERROR_VALUE, "a dimension takes C[] or F[], not both");
  NodeRef node = twin(type);
  node->flags = (type.flags & ~(LAM_TYPE_CONCRETE | kContiguous)) | demand;
  node->datasize = node->itemsize = node->align = -1;
  return node;
}

bool has_own_step(const Node& fixed) noexcept {
  return fixed.item().concrete() && fixed.step != fixed.item().span;
}

void check_complete(const Node& run) {
  if (run.tag != LAM_TAG_FIXED_DIM || run.copies == 1 || run.copies == kAnyCopies) return;
  const Node* var = &run;
  while (var->tag != LAM_TAG_VAR_DIM) var = &var->item();
  fail(LAM_ERROR_VALUE, "the fixed dimensions have {} items, but the var below them has {} lists",
       run.elements, var->copies);
}

}  // namespace lamina

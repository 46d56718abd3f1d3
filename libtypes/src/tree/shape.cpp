#include "tree/shape.hpp"

#include "lamina/support/checked.hpp"
#include "tree/build.hpp"

namespace lamina {

Shape shape_of(const Node& type) {
  Shape shape;
  // The items of the current dimension that can be reached, once a var has been passed.
  int64_t first = 0;
  int64_t last = 0;
  bool inside_var = false;
  for (const Node* node = &type; node->ndim != 0; node = &node->item()) {
    Dimension& dimension = shape.emplace_back(Dimension{node->tag, node->optional(), node->number});
    if (node->tag == LAM_TAG_VAR_DIM) {
      const auto used = inside_var ? node->offsets.subspan(first, last - first + 1) : node->offsets;
      first = used.front();
      last = used.back();
      inside_var = true;
      dimension.offsets.reserve(used.size());
      for (const int64_t offset : used) dimension.offsets.push_back(offset - first);
    } else if (node->has(kHasOffsets)) {
      first = checked_mul(first, node->number);
      last = checked_mul(last, node->number);
    }
  }
  return shape;
}

NodeRef contiguous(std::span<const Dimension> shape, const Node& item, size_t fortran_from) {
  NodeRef type = share(item);
  for (size_t i = shape.size(); i-- > 0;) {
    const Dimension& dimension = shape[i];
    switch (dimension.tag) {
      case LAM_TAG_FIXED_DIM: type = make_fixed(dimension.extent, *type); break;
      case LAM_TAG_VAR_DIM: type = make_var(dimension.offsets, *type); break;
      default: type = make_array(*type);
    }
    if (dimension.optional) type = with_optional(*type, true);
    if (i == fortran_from) type = make_fortran(*type);
  }
  check_complete(*type);
  return type;
}

}  // namespace lamina

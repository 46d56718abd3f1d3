// The common type of two types.
#include <map>

#include "lamina/support/guard.hpp"
#include "lamina/type_match.h"
#include "match/compare.hpp"
#include "text/print.hpp"
#include "tree/build.hpp"
#include "tree/shape.hpp"

namespace lamina {
namespace {

/// What a number type, or each half of a complex one, holds exactly.
struct Range {
  int digits;    // binary
  int exponent;  // bits; 0 for an integer
};

Range range_of(const Node& number) {
  const auto bits = static_cast<int>(8 * number.datasize);
  switch (number.tag) {
    case LAM_TAG_BFLOAT16:
    case LAM_TAG_BCOMPLEX32: return {8, 8};
    case LAM_TAG_FLOAT16:
    case LAM_TAG_COMPLEX32: return {11, 5};
    case LAM_TAG_FLOAT32:
    case LAM_TAG_COMPLEX64: return {24, 8};
    case LAM_TAG_FLOAT64:
    case LAM_TAG_COMPLEX128: return {53, 11};
    default: return {number.is(LAM_TYPE_SIGNED) ? bits - 1 : bits, 0};
  }
}

bool holds(const Node& wide, const Node& narrow) {
  if (narrow.is(LAM_TYPE_COMPLEX) && !wide.is(LAM_TYPE_COMPLEX)) return false;
  if (narrow.is(LAM_TYPE_SIGNED) && wide.is(LAM_TYPE_UNSIGNED)) return false;
  const Range outer = range_of(wide);
  const Range inner = range_of(narrow);
  // Nothing wider exists, so doubles take 64-bit integers too, as they do when values are inferred.
  return outer.digits == 53 || (outer.digits >= inner.digits && outer.exponent >= inner.exponent);
}

/// The smallest number type that holds both, and is a float only if one of them is. Or null.
const Node* common_number(const Node& left, const Node& right) {
  const bool inexact = ((left.flags | right.flags) & (LAM_TYPE_FLOAT | LAM_TYPE_COMPLEX)) != 0;
  const Node* best = nullptr;
  for (int32_t tag = inexact ? LAM_TAG_BFLOAT16 : LAM_TAG_INT8;
       tag <= (inexact ? LAM_TAG_COMPLEX128 : LAM_TAG_UINT64); ++tag) {
    const Node& wide = *primitive(tag, left.flags & right.flags & kByteOrder);
    if (!holds(wide, left) || !holds(wide, right)) continue;
    if (tag == left.tag || tag == right.tag) return &wide;
    if (best == nullptr || wide.datasize < best->datasize) best = &wide;
  }
  return best;
}

class Unifier {
 public:
  NodeRef unify(const Node& left, const Node& right) {
    if (comparer_.equal_but_option(left, right)) return share(left.optional() ? left : right);
    NodeRef& result = done_[{&left, &right}];
    if (!result) result = with_optional(*content(left, right), left.optional() || right.optional());
    return result;
  }

 private:
  [[noreturn]] static void refuse(const Node& left, const Node& right) {
    fail(LAM_ERROR_TYPE, "'{}' and '{}' have no common type", describe(left, LAM_STYLE_LOSSLESS),
         describe(right, LAM_STYLE_LOSSLESS));
  }

  NodeRef content(const Node& left, const Node& right) {
    if (is_number_tag(left.tag) && is_number_tag(right.tag)) {
      const Node* number = common_number(left, right);
      if (number == nullptr) refuse(left, right);
      return share(*number);
    }
    if (left.tag != right.tag || left.name != right.name || left.encoding != right.encoding ||
        ((left.flags ^ right.flags) & (kDemands | LAM_TYPE_VARIADIC)) != 0) {
      refuse(left, right);
    }
    if (left.ndim != 0) {
      if (left.concrete() && right.concrete()) return concrete_run(left, right);
      const NodeRef run = abstract_dimension(left, right);
      return left.is(kDemands) ? make_demand(left.flags & kDemands, *run) : run;
    }
    const int64_t larger = std::max(left.number, right.number);
    switch (left.tag) {
      case LAM_TAG_BOOL: return share(*primitive(LAM_TAG_BOOL));
      case LAM_TAG_FIXED_STRING: return make_fixed_string(larger, left.encoding);
      case LAM_TAG_FIXED_BYTES: return make_fixed_bytes(larger, std::min(left.align, right.align));
      case LAM_TAG_BYTES: return make_bytes(larger);
      case LAM_TAG_REF: return make_ref(*unify(left.item(), right.item()));
      case LAM_TAG_CONSTRUCTOR:
        return make_constructor(left.name, *unify(left.item(), right.item()));
      case LAM_TAG_TUPLE:
      case LAM_TAG_RECORD:
      case LAM_TAG_UNION: return members(left, right);
      default: refuse(left, right);
    }
  }

  NodeRef concrete_run(const Node& left, const Node& right) {
    Shape shape = shape_of(left);
    Shape other = shape_of(right);
    for (size_t i = 0; i < std::min(shape.size(), other.size()); ++i) {
      shape[i].optional = other[i].optional = shape[i].optional || other[i].optional;
    }
    if (shape != other) refuse(left, right);
    return contiguous(shape, *unify(left.dtype(), right.dtype()));
  }

  NodeRef abstract_dimension(const Node& left, const Node& right) {
    if (left.number != right.number || left.concrete() || right.concrete()) refuse(left, right);
    const NodeRef item = unify(left.item(), right.item());
    switch (left.tag) {
      case LAM_TAG_FIXED_DIM: return make_fixed(left.number, *item);
      case LAM_TAG_VAR_DIM: return make_var(*item);
      case LAM_TAG_ARRAY_DIM: return make_array(*item);
      case LAM_TAG_SYMBOLIC_DIM: return make_symbolic(left.name, *item);
      default: return make_ellipsis(left.tag, left.name, *item);
    }
  }

  NodeRef members(const Node& left, const Node& right) {
    if (left.children.size() != right.children.size()) refuse(left, right);
    Members unified;
    for (size_t i = 0; i < left.children.size(); ++i) {
      const Child& child = left.children[i];
      if (child.name != right.children[i].name) refuse(left, right);
      unified.add(unify(*child.type, *right.children[i].type), child.name);
    }
    return make_like(left, unified.all());
  }

  Comparer comparer_;
  std::map<std::pair<const Node*, const Node*>, NodeRef> done_;  // so that shared parts stay shared
};

}  // namespace
}  // namespace lamina

using namespace lamina;

lam_error* lam_type_unify(const lam_type* left, const lam_type* right, lam_type** out) {
  return produce(out,
                 [&] { return Unifier().unify(required(left, "left"), required(right, "right")); });
}

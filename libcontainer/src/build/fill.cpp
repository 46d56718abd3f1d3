#include "build/fill.hpp"

#include <map>

#include "build/infer.hpp"
#include "build/members.hpp"

namespace lamina::core {
namespace {

/// Finds what a value makes of the open parts of a plan. A name has one meaning in a type, and
/// another in the definition of each typedef in it.
class Filler {
 public:
  explicit Filler(bool lenient) : lenient_(lenient) {}

  void observe(const Plan& plan, Head& head, const Plan* scope) {
    if (!plan.open || (plan.optional && head.peek() == Op::kMissing)) {
      head.skip();
    } else if (plan.tag >= LAM_TAG_VARIABLE) {
      types_.try_emplace(key(plan, scope), lenient_).first->second.add(head);
    } else if (plan.is_dimension()) {
      const int64_t length = open_list(head);
      if (plan.tag == LAM_TAG_SYMBOLIC_DIM) bind(plan, scope, length);
      for_items(length, [&](int64_t) {
        if (!plan.item().open) return head.skip_run();
        observe(plan.item(), head, scope);
        return int64_t{1};
      });
    } else if (kind_of(plan.tag) == Kind::kWrapper) {
      observe(plan.item(), head, inner_scope(plan, scope));
    } else {
      for_members(
          head, plan.type, lenient_, [&](size_t i) { observe(plan.children[i], head, scope); },
          [](size_t) {});
    }
  }

  Plan fill(const Plan& plan, const Plan* scope) const {
    if (!plan.open) return plan;
    if (plan.tag >= LAM_TAG_VARIABLE) return Plan::of(element(plan, scope));
    if (plan.is_dimension()) {
      const auto bound = extents_.find(key(plan, scope));
      const bool symbolic = plan.tag == LAM_TAG_SYMBOLIC_DIM;
      const int64_t extent = !symbolic ? plan.extent : bound != extents_.end() ? bound->second : 0;
      return Plan::dimension(symbolic ? LAM_TAG_FIXED_DIM : plan.tag, extent, plan.optional,
                             fill(plan.item(), scope));
    }
    Plan result = plan;
    std::vector<Type> members;
    for (size_t i = 0; i < plan.children.size(); ++i) {
      result.children[i] = fill(plan.children[i], inner_scope(plan, scope));
      members.push_back(pattern_of(result.children[i]));
    }
    result.type = with_members(plan.type, members);
    result.summarise();
    return result.type.concrete() ? Plan::of(result.type) : result;
  }

 private:
  using Key = std::pair<const Plan*, std::string_view>;

  /// A kind has no name, and stands for itself at each use.
  static Key key(const Plan& plan, const Plan* scope) {
    const std::string_view name = plan.type.name();
    return {name.empty() ? &plan : scope, name};
  }
  static const Plan* inner_scope(const Plan& plan, const Plan* scope) {
    return plan.tag == LAM_TAG_TYPEDEF ? &plan : scope;
  }

  void bind(const Plan& plan, const Plan* scope, int64_t length) {
    const int64_t extent = extents_.try_emplace(key(plan, scope), length).first->second;
    if (extent != length) {
      fail(LAM_ERROR_VALUE, "a list has the length {}, but {} is already {}", length,
           plan.type.name(), extent);
    }
  }

  Type element(const Plan& plan, const Plan* scope) const {
    const Inference nothing(lenient_);
    const auto found = types_.find(key(plan, scope));
    const Inference& seen = found != types_.end() ? found->second : nothing;
    Type type;
    switch (plan.tag) {
      case LAM_TAG_VARIABLE:
      case LAM_TAG_ANY_KIND: return seen.type(plan.optional);
      case LAM_TAG_SIGNED_KIND: type = Type::primitive(LAM_TAG_INT64); break;
      case LAM_TAG_UNSIGNED_KIND: type = Type::primitive(LAM_TAG_UINT64); break;
      case LAM_TAG_FLOAT_KIND: type = Type::primitive(LAM_TAG_FLOAT64); break;
      case LAM_TAG_COMPLEX_KIND: type = Type::primitive(LAM_TAG_COMPLEX128); break;
      case LAM_TAG_FIXED_STRING_KIND:
        type = Type::from(lam_type_new_fixed_string, seen.longest(), LAM_ENCODING_UTF8);
        break;
      case LAM_TAG_FIXED_BYTES_KIND:
        type = Type::from(lam_type_new_fixed_bytes, seen.longest(), 1);
        break;
      default:
        type = seen.type();
        if (!type.is(LAM_TYPE_SCALAR)) fail_to_store("a value of type " + brief(type), plan.type);
    }
    return type.with_optional(plan.optional);
  }

  bool lenient_;
  std::map<Key, int64_t> extents_;
  std::map<Key, Inference> types_;
};

/// How many of the value's levels of lists are left for dimensions over `item`.
int32_t outer_ndim(const Type& item, Head value) {
  const Form form = Form::of(value);
  const int32_t least = form.leaf == Leaf::kUnknown ? std::min(form.depth, 1) : 0;
  return std::max(form.depth - list_depth(item), least);
}

/// The same over a union without tags. The first value goes to the deepest member of its form that
/// leaves a dimension.
int32_t outer_ndim_over_union(const Type& type, Head value) {
  const Form form = Form::of(value);
  int32_t ndim = form.depth;
  for (int64_t i = 0; i < type.child_count(); ++i) {
    const Form member = Form::of(type.child_name(i), type.child(i));
    if (member.leaf == form.leaf && member.depth < form.depth) {
      ndim = std::min(ndim, form.depth - member.depth);
    }
  }
  return ndim;
}

Plan expand_ellipsis(const Type& type, Head value) {
  const Type item = type.child();
  const int32_t ndim = outer_ndim(item, value);
  Type dims = infer_dimensions(value, ndim, Type::primitive(LAM_TAG_ANY_KIND));
  if (type.tag() == LAM_TAG_ELLIPSIS_DIM && dims.tag() == LAM_TAG_VAR_DIM) {
    fail(LAM_ERROR_VALUE, "{} takes fixed dimensions, but the value is ragged", brief(type));
  }
  const auto expand = [&](const auto& self, const Type& dim) -> Plan {
    if (dim.ndim() == 0) return Plan::of(item);
    const int32_t tag = type.tag() == LAM_TAG_ELLIPSIS_DIM       ? LAM_TAG_FIXED_DIM
                        : type.tag() == LAM_TAG_VAR_ELLIPSIS_DIM ? LAM_TAG_VAR_DIM
                                                                 : LAM_TAG_ARRAY_DIM;
    return Plan::dimension(tag, dim.extent(), dim.optional(), self(self, dim.child()));
  };
  return expand(expand, dims);
}

void measure_one(Plan& plan, Head& head, bool lenient) {
  if (!plan.measured) {
    head.skip();
  } else if (plan.optional && head.peek() == Op::kMissing) {
    head.skip();
    plan.add_absent(1);
  } else if (plan.is_dimension()) {
    const int64_t length = open_list(head);
    if (plan.tag == LAM_TAG_VAR_DIM) {
      plan.add_list(length);
    } else {
      check_length(length, plan.extent);
    }
    measure(plan.item(), head, length, lenient);
  } else if (kind_of(plan.tag) == Kind::kWrapper) {
    measure_one(plan.item(), head, lenient);
  } else {
    for_members(
        head, plan.type, lenient, [&](size_t i) { measure_one(plan.children[i], head, lenient); },
        [&](size_t i) { plan.children[i].add_absent(1); });
  }
}

}  // namespace

Plan filled_plan(const Type& type, Head value, bool lenient) {
  const bool ellipsis = type.tag() >= LAM_TAG_ELLIPSIS_DIM && type.tag() < LAM_TAG_VARIABLE;
  Plan plan = ellipsis ? expand_ellipsis(type, value) : Plan::of(type);
  if (!plan.open) return plan;
  Filler filler(lenient);
  filler.observe(plan, value, nullptr);
  return filler.fill(plan, nullptr);
}

Plan plan_over(const Type& dtype, Head value, bool lenient) {
  int32_t ndim = lenient && dtype.tag() == LAM_TAG_UNION ? outer_ndim_over_union(dtype, value)
                                                         : outer_ndim(dtype, value);
  // Where a list can stand for a tuple, the innermost lists are the tuples.
  if (lenient && dtype.tag() == LAM_TAG_TUPLE && Form::of(value).leaf != Leaf::kTuple) {
    ndim = std::max(ndim - 1, std::min(ndim, 1));
  }
  return filled_plan(infer_dimensions(value, ndim, dtype), value, lenient);
}

void measure(Plan& plan, Head& head, int64_t count, bool lenient) {
  for_items(count, [&](int64_t) {
    if (!plan.measured) return head.skip_run();
    measure_one(plan, head, lenient);
    return int64_t{1};
  });
}

void measure_whole(Plan& plan, Head value, bool lenient) { measure_one(plan, value, lenient); }

}  // namespace lamina::core

#include "tree/plan.hpp"

#include <numeric>

#include "lamina/support/checked.hpp"
#include "tree/misfit.hpp"

namespace lamina::core {

Plan Plan::of(const Type& type) {
  Plan plan;
  plan.type = type;
  plan.tag = type.tag();
  plan.optional = type.optional();
  plan.extent = type.extent();
  if (type.is(LAM_TYPE_VARIADIC) || plan.tag >= LAM_TAG_SIGNATURE ||
      (plan.tag >= LAM_TAG_ELLIPSIS_DIM && plan.tag < LAM_TAG_VARIABLE)) {
    fail(LAM_ERROR_VALUE, "no value can fill in the type {}", brief(type));
  }
  if (plan.tag == LAM_TAG_VAR_DIM && type.offsets().empty()) plan.offsets = {0};
  plan.children.reserve(type.child_count());
  for (int64_t i = 0; i < type.child_count(); ++i) plan.children.push_back(of(type.child(i)));
  plan.summarise();
  return plan;
}

Plan Plan::of(const Node& node) {
  Plan plan;
  if (node.dtype.concrete() && (!node.columns || node.dtype.is(LAM_TYPE_HAS_VAR))) {
    plan = of(node.dtype);
  } else {
    plan.type = node.dtype;
    plan.tag = node.tag;
    plan.optional = !node.masks.empty();
    for (const Node& child : node.children) plan.children.push_back(of(child));
    plan.summarise();
  }
  plan.columns = node.columns;
  for (size_t axis = node.rank(); axis-- > 0;) {
    if (node.is_fixed(axis)) {
      plan = dimension(LAM_TAG_FIXED_DIM, node.extents[axis], false, std::move(plan));
    } else if (const Lists& lists = node.lists[axis]; !lists.picked) {
      plan = dimension(lists.sort == Dim::kVar ? LAM_TAG_VAR_DIM : LAM_TAG_ARRAY_DIM, 0,
                       !lists.masks.empty(), std::move(plan));
    }
  }
  return plan;
}

Plan Plan::dimension(int32_t tag, int64_t extent, bool optional, Plan item) {
  Plan plan;
  plan.tag = tag;
  plan.extent = extent;
  plan.optional = optional;
  if (tag == LAM_TAG_VAR_DIM) plan.offsets = {0};
  plan.children.push_back(std::move(item));
  plan.summarise();
  return plan;
}

void Plan::summarise() {
  measured = !offsets.empty();
  open = tag == LAM_TAG_SYMBOLIC_DIM || tag >= LAM_TAG_VARIABLE;
  for (const Plan& child : children) {
    measured = measured || (child.measured && tag != LAM_TAG_ARRAY_DIM);
    open = open || child.open;
  }
}

void Plan::add_list(int64_t length) { offsets.push_back(checked_add(offsets.back(), length)); }

void Plan::add_absent(int64_t count) {
  if (!measured) return;
  if (tag == LAM_TAG_VAR_DIM) {
    offsets.insert(offsets.end(), count, offsets.back());
    return;
  }
  if (tag == LAM_TAG_FIXED_DIM) count = checked_mul(count, extent);
  for (Plan& child : children) child.add_absent(count);
}

namespace {

class Measurer {
 public:
  explicit Measurer(bool keep_hidden) : keep_hidden_(keep_hidden) {}

  void values(Plan& plan, const Lane& lane, int64_t count) const {
    if (!plan.measured) return;
    if (lane.spot.is_picked()) {
      for (int64_t i = 0; i < count; ++i) {
        lane.seek(i);
        values(plan, Lane::repeat(*lane.cursor, lane.cursor->settle(lane.spot)), 1);
      }
      return;
    }
    for (int64_t begin = 0, end = count; begin < count; begin = end) {
      bool present = true;
      if (!keep_hidden_) end = lane.stretch_end(begin, count, present);
      if (present) {
        present_values(plan, lane.from(begin), end - begin);
      } else {
        plan.add_absent(end - begin);
      }
    }
  }

 private:
  // A conversion may measure a view whose form is not the plan's. Storing it reports that, so here
  // it only has to leave the plan whole.
  void present_values(Plan& plan, const Lane& lane, int64_t count) const {
    const Kind kind = kind_of(plan.tag);
    const bool unwrap = lane.spot.is(Kind::kWrapper);
    if (kind == Kind::kWrapper || unwrap) {
      values(kind == Kind::kWrapper ? plan.item() : plan, unwrap ? lane.child() : lane, count);
    } else if (plan.is_dimension() && lane.spot.is_list()) {
      lists(plan, lane, count);
    } else if (kind == Kind::kUnion && lane.spot.is(kind)) {
      unions(plan, lane, count);
    } else if (kind == Kind::kStruct && lane.spot.is(kind)) {
      for (size_t i = 0; i < plan.children.size(); ++i) {
        const int64_t source = counterpart(plan, i, lane.node());
        if (source < 0) {
          plan.children[i].add_absent(count);
        } else {
          values(plan.children[i], lane.child(source), count);
        }
      }
    } else {
      plan.add_absent(count);
    }
  }

  void lists(Plan& plan, const Lane& lane, int64_t count) const {
    for (int64_t i = 0; i < count; ++i) {
      lane.seek(i);
      const Range range = lane.cursor->enter(lane.spot);
      if (plan.tag == LAM_TAG_VAR_DIM) {
        plan.add_list(range.length);
      } else if (range.length != plan.extent) {
        plan.add_absent(1);
        continue;
      }
      values(plan.item(), lane.items(range), range.length);
    }
  }

  void unions(Plan& plan, const Lane& lane, int64_t count) const {
    for (size_t member = 0; member < plan.children.size(); ++member) {
      Plan& child = plan.children[member];
      if (!child.measured) continue;
      const int64_t source = counterpart(plan, member, lane.node());
      for (int64_t i = 0; i < count; ++i) {
        lane.seek(i);
        if (source >= 0 && (keep_hidden_ ||
                            lane.cursor->active_member(lane.spot) == static_cast<size_t>(source))) {
          values(child, lane.repeat().child(source), 1);
        } else {
          child.add_absent(1);
        }
      }
    }
  }

  static int64_t counterpart(const Plan& plan, size_t member, const Node& source) {
    const auto position = static_cast<int64_t>(member);
    if (plan.tag == LAM_TAG_TUPLE) return member < source.children.size() ? position : -1;
    return source.dtype.find_child(plan.type.child_name(position));
  }

  bool keep_hidden_;
};

/// The dimensions of one run, outermost first, and the element under them.
struct Run {
  explicit Run(const Plan& plan) : element(&plan) {
    for (; element->is_dimension(); element = &element->item()) dims.push_back(element);
  }
  std::vector<const Plan*> dims;
  const Plan* element;
};

using Offsets = std::vector<int64_t>;

/// Puts the dimensions around `type`. `offsets` has an entry for each, or none at all.
Type add_dimensions(const Run& run, std::span<const Offsets> offsets, Type type) {
  for (size_t i = run.dims.size(); i-- > 0;) {
    const Plan& dim = *run.dims[i];
    if (dim.tag == LAM_TAG_FIXED_DIM) {
      type = Type::fixed(dim.extent, type);
    } else if (dim.tag == LAM_TAG_ARRAY_DIM) {
      type = Type::array(type);
    } else {
      type = offsets.empty() ? Type::var(type) : Type::var(offsets[i], type);
    }
    if (dim.optional) type = type.with_optional();
  }
  return type;
}

/// The offsets that all `instances` of a dimension share, or none.
Offsets shared_offsets(const Offsets& all, int64_t instances) {
  if (instances == 0) return {};
  const size_t lists = (all.size() - 1) / instances;
  for (size_t i = lists; i + 1 < all.size(); ++i) {
    if (all[i + 1] - all[i] != all[i + 1 - lists] - all[i - lists]) return {};
  }
  return {all.begin(), all.begin() + static_cast<int64_t>(lists) + 1};
}

Type measured_type(const Plan& plan, int64_t instances) {
  if (!plan.measured) return pattern_of(plan);
  const Run run(plan);
  std::vector<Offsets> offsets;
  bool concrete = true;
  int64_t items = instances;
  for (const Plan* dim : run.dims) {
    offsets.emplace_back();
    if (dim->tag == LAM_TAG_VAR_DIM) {
      offsets.back() = shared_offsets(dim->offsets, instances);
      concrete = concrete && !offsets.back().empty();
      items = dim->offsets.back();
    } else if (dim->tag == LAM_TAG_FIXED_DIM) {
      items = checked_mul(items, dim->extent);
    } else {
      items = instances = 0;  // what lies in boxes has not been measured
    }
  }
  Type element = run.element->type;
  if (run.element->measured) {
    std::vector<Type> members;
    for (const Plan& child : run.element->children) members.push_back(measured_type(child, items));
    element = with_members(element, members);
  }
  if (!concrete || !element.concrete()) offsets.clear();
  return add_dimensions(run, offsets, element);
}

}  // namespace

void measure(Plan& plan, const Lane& values, int64_t count, bool keep_hidden) {
  Measurer(keep_hidden).values(plan, values, count);
}

Type with_members(const Type& compound, std::span<const Type> members) {
  std::vector<lam_member> list;
  for (const Type& member : members) {
    const std::string_view name = compound.child_name(std::ssize(list));
    list.push_back({member.get(), name.data(), name.size(), 0, 0});
  }
  const std::string_view name = compound.name();
  Type type;
  switch (compound.tag()) {
    case LAM_TAG_TUPLE: type = Type::tuple(list); break;
    case LAM_TAG_RECORD: type = Type::record(list); break;
    case LAM_TAG_UNION: type = Type::union_of(list); break;
    case LAM_TAG_REF: type = Type::from(lam_type_new_ref, members[0].get()); break;
    case LAM_TAG_CONSTRUCTOR:
      type = Type::from(lam_type_new_constructor, name.data(), name.size(), members[0].get());
      break;
    default:
      type = Type::from(lam_type_instantiate, name.data(), name.size(),
                        members[0].concrete() ? members[0].get() : nullptr);
  }
  return compound.optional() ? type.with_optional() : type;
}

Type pattern_of(const Plan& plan) {
  const Run run(plan);
  return add_dimensions(run, {}, run.element->type);
}

Type sample_of(const Plan& plan) {
  const Run run(plan);
  Type element = run.element->type;
  if (!element.concrete()) {
    std::vector<Type> members;
    for (const Plan& child : run.element->children) members.push_back(sample_of(child));
    element = with_members(element, members);
  }
  std::vector<Offsets> offsets;
  int64_t lists = 1;
  bool boxed = false;
  for (const Plan* dim : run.dims) {
    if (dim->tag == LAM_TAG_FIXED_DIM) lists = checked_mul(lists, dim->extent);
    boxed = boxed || dim->tag == LAM_TAG_ARRAY_DIM;
    if (boxed && dim->tag == LAM_TAG_VAR_DIM) return pattern_of(plan);
    Offsets& each = offsets.emplace_back(dim->tag == LAM_TAG_VAR_DIM ? lists + 1 : 0);
    std::iota(each.begin(), each.end(), 0);
  }
  if (!element.concrete()) offsets.clear();
  return add_dimensions(run, offsets, element);
}

Type type_of(const Plan& plan) { return measured_type(plan, 1); }

}  // namespace lamina::core

#include "match/compare.hpp"

#include <algorithm>
#include <bit>

#include "tree/build.hpp"

namespace lamina {
namespace {

static_assert(std::endian::native == std::endian::little, "unmarked numbers are little-endian");

bool same_byte_order(const Node& pattern, const Node& candidate) {
  return candidate.datasize == 1 ||
         pattern.is(LAM_TYPE_BIG_ENDIAN) == candidate.is(LAM_TYPE_BIG_ENDIAN);
}

/// A kind without a mark takes either byte order.
bool in_family(const Node& kind, const Node& candidate, uint32_t family) {
  return candidate.is(family) && (!kind.is(kByteOrder) || same_byte_order(kind, candidate));
}

int32_t dimension_of(int32_t ellipsis) {
  if (ellipsis == LAM_TAG_ELLIPSIS_DIM) return LAM_TAG_FIXED_DIM;
  return ellipsis == LAM_TAG_VAR_ELLIPSIS_DIM ? LAM_TAG_VAR_DIM : LAM_TAG_ARRAY_DIM;
}

}  // namespace

bool Comparer::equal_but_option(const Node& left, const Node& right) noexcept {
  if (left.body_hash != right.body_hash || left.tag != right.tag ||
      ((left.flags ^ right.flags) & kMarks & ~LAM_TYPE_OPTIONAL) != 0) {
    return false;
  }
  if (&left == &right || left.owner == &right || right.owner == &left) return true;
  if (left.weight + left.levels.size() + left.offsets.size() < 64) return same_parts(left, right);

  if (!known_) known_.emplace();
  auto& pair = (*known_)[left.body_hash % known_->size()];
  if (pair.first == &left && pair.second == &right) return true;
  if (!same_parts(left, right)) return false;
  pair = {&left, &right};
  return true;
}

bool Comparer::same_parts(const Node& left, const Node& right) noexcept {
  const auto same = [](auto a, auto b, const auto& predicate) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), predicate);
  };
  const auto same_child = [this](const Child& a, const Child& b) {
    return a.offset == b.offset && a.align == b.align && a.name == b.name &&
           equal(*a.type, *b.type);
  };
  return left.number == right.number && left.step == right.step &&
         left.encoding == right.encoding && left.datasize == right.datasize &&
         left.align == right.align && left.name == right.name &&
         same(left.offsets, right.offsets, std::equal_to()) &&
         same(left.levels, right.levels, same_level) &&
         same(left.children, right.children, same_child);
}

bool Matcher::match(const Node& pattern, const Node& candidate) {
  return candidate.concrete() && walk(pattern, candidate);
}

size_t Matcher::slot_of(std::string_view name) const noexcept {
  const size_t mask = slots_.size() - 1;
  size_t slot = hash_text(name) & mask;
  while (slots_[slot].sort != Binding::kFree && slots_[slot].name != name) slot = (slot + 1) & mask;
  return slot;
}

const Binding* Matcher::find(std::string_view name) const noexcept {
  if (bound_ == 0) return nullptr;
  const Binding& binding = slots_[slot_of(name)];
  return binding.sort != Binding::kFree ? &binding : nullptr;
}

bool Matcher::bind(const Binding& binding) {
  if (const Binding* known = find(binding.name)) {
    return known->sort == binding.sort && known->extent == binding.extent &&
           (known->type == nullptr || comparer_.equal_but_option(*known->type, *binding.type));
  }
  if (2 * bound_ >= slots_.size()) {
    const auto old = std::exchange(slots_, decltype(slots_)(std::max<size_t>(8, 4 * bound_)));
    for (const Binding& moved : old) {
      if (moved.sort != Binding::kFree) slots_[slot_of(moved.name)] = moved;
    }
  }
  slots_[slot_of(binding.name)] = binding;
  ++bound_;
  return true;
}

bool Matcher::walk(const Node& pattern, const Node& candidate) {
  if (pattern.concrete() && comparer_.equal(pattern, candidate)) return true;
  if (pattern.is(LAM_TYPE_DEMANDS_C) && !candidate.is(LAM_TYPE_C_CONTIGUOUS)) return false;
  if (pattern.is(LAM_TYPE_DEMANDS_F) && !candidate.is(LAM_TYPE_F_CONTIGUOUS)) return false;
  if (is_ellipsis_tag(pattern.tag)) return walk_ellipsis(pattern, candidate);
  if (pattern.optional() != candidate.optional()) return false;

  switch (pattern.tag) {
    case LAM_TAG_ANY_KIND: return true;
    case LAM_TAG_VARIABLE: return bind({pattern.name, Binding::kType, 0, &candidate});
    case LAM_TAG_SCALAR_KIND: return candidate.is(LAM_TYPE_SCALAR);
    case LAM_TAG_SIGNED_KIND: return in_family(pattern, candidate, LAM_TYPE_SIGNED);
    case LAM_TAG_UNSIGNED_KIND: return in_family(pattern, candidate, LAM_TYPE_UNSIGNED);
    case LAM_TAG_FLOAT_KIND: return in_family(pattern, candidate, LAM_TYPE_FLOAT);
    case LAM_TAG_COMPLEX_KIND: return in_family(pattern, candidate, LAM_TYPE_COMPLEX);
    case LAM_TAG_FIXED_STRING_KIND: return candidate.tag == LAM_TAG_FIXED_STRING;
    case LAM_TAG_FIXED_BYTES_KIND: return candidate.tag == LAM_TAG_FIXED_BYTES;
    case LAM_TAG_SYMBOLIC_DIM:
      return candidate.tag == LAM_TAG_FIXED_DIM &&
             bind({pattern.name, Binding::kExtent, candidate.number}) &&
             walk(pattern.item(), candidate.item());
    default: break;
  }

  if (pattern.tag != candidate.tag) return false;
  switch (pattern.tag) {
    case LAM_TAG_FIXED_DIM:
    case LAM_TAG_VAR_DIM:
    case LAM_TAG_ARRAY_DIM:
    case LAM_TAG_REF:
    case LAM_TAG_CONSTRUCTOR:
      return pattern.number == candidate.number && pattern.name == candidate.name &&
             walk(pattern.item(), candidate.item());
    case LAM_TAG_TUPLE:
    case LAM_TAG_RECORD:
    case LAM_TAG_UNION: return walk_members(pattern, candidate);
    case LAM_TAG_TYPEDEF: return pattern.name == candidate.name;
    default:  // A scalar or categorical that is not equal can differ only in its mark.
      return pattern.tag <= LAM_TAG_COMPLEX128 && same_byte_order(pattern, candidate);
  }
}

bool Matcher::walk_ellipsis(const Node& pattern, const Node& candidate) {
  const Node& core = pattern.item();
  if (candidate.ndim < core.ndim) return false;
  const Node* inner = &candidate;
  for (; inner->ndim > core.ndim; inner = &inner->item()) {
    if (inner->tag != dimension_of(pattern.tag) || inner->optional()) return false;
  }
  return (pattern.name.empty() || bind({pattern.name, Binding::kEllipsis})) && walk(core, *inner);
}

bool Matcher::walk_members(const Node& pattern, const Node& candidate) {
  const size_t count = pattern.children.size();
  if (count > candidate.children.size()) return false;
  if (count < candidate.children.size() && !pattern.is(LAM_TYPE_VARIADIC)) return false;
  for (size_t i = 0; i < count; ++i) {
    const Child& wanted = pattern.children[i];
    const Child& found = candidate.children[i];
    if (wanted.name != found.name || !walk(*wanted.type, *found.type)) return false;
  }
  return true;
}

}  // namespace lamina

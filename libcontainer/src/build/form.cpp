#include "build/form.hpp"

#include <charconv>

namespace lamina::core {
namespace {

constexpr std::array<std::string_view, 7> kLeafNames{"number", "bool",  "number", "text",
                                                     "bytes",  "tuple", "record"};

/// Returns whether it found a leaf.
bool search(Head& head, int32_t depth, Form& form) {
  const Op op = head.peek();
  if (op == Op::kMissing) {
    head.skip();
    return false;
  }
  if (op != Op::kList) {
    form = {depth, leaf_of(op)};
    return true;
  }
  form.depth = std::max(form.depth, depth + 1);
  for (int64_t count = head.open(); count > 0; --count) {
    if (search(head, depth + 1, form)) return true;
  }
  return false;
}

Leaf leaf_of(const Type& type) {
  const Type dtype = type.dtype();
  switch (dtype.tag()) {
    case LAM_TAG_BOOL: return Leaf::kBool;
    case LAM_TAG_BYTES:
    case LAM_TAG_FIXED_BYTES: return Leaf::kBytes;
    case LAM_TAG_TUPLE: return Leaf::kTuple;
    case LAM_TAG_RECORD: return Leaf::kRecord;
    case LAM_TAG_UNION: return Leaf::kUnknown;
    case LAM_TAG_CATEGORICAL:
      return lam_type_level(dtype.get(), 0)->kind == LAM_LEVEL_TEXT ? Leaf::kText : Leaf::kNumber;
    default:
      if (kind_of(dtype.tag()) == Kind::kWrapper) return leaf_of(dtype.child());
      return kind_of(dtype.tag()) == Kind::kNumber ? Leaf::kNumber : Leaf::kText;
  }
}

}  // namespace

Leaf leaf_of(Op op) {
  switch (op) {
    case Op::kBool: return Leaf::kBool;
    case Op::kBigInt: return Leaf::kNumber;
    case Op::kString: return Leaf::kText;
    case Op::kBytes: return Leaf::kBytes;
    case Op::kTuple: return Leaf::kTuple;
    case Op::kRecord: return Leaf::kRecord;
    default: return is_number(op) ? Leaf::kNumber : Leaf::kUnknown;
  }
}

Form Form::of(Head value) {
  Form form;
  search(value, 0, form);
  return form;
}

Form Form::of(std::string_view tag, const Type& type) {
  // A member that has unions inside is less deep than the values that it was named for.
  if (const size_t link = tag.find("_of_"); tag.starts_with("list") && link != tag.npos) {
    Form form{1, Leaf::kUnknown};
    std::from_chars(tag.data() + 4, tag.data() + link, form.depth);
    const auto* name = std::find(kLeafNames.begin() + 1, kLeafNames.end(), tag.substr(link + 4));
    form.leaf = static_cast<Leaf>(name - kLeafNames.begin());
    if (name != kLeafNames.end()) return form;
  }
  return {list_depth(type), leaf_of(type)};
}

std::string Form::tag() const {
  std::string name(kLeafNames[static_cast<size_t>(leaf)]);
  if (depth == 0) return name;
  return "list" + (depth > 1 ? std::to_string(depth) : "") + "_of_" + name;
}

bool Form::agrees_with(const Form& other) const {
  if (leaf == Leaf::kUnknown) return other.leaf == Leaf::kUnknown || depth <= other.depth;
  return other.leaf == Leaf::kUnknown ? other.depth <= depth : *this == other;
}

void Form::merge(const Form& other) {
  if (leaf == Leaf::kUnknown) *this = {std::max(depth, other.depth), other.leaf};
}

}  // namespace lamina::core

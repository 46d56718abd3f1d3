// Scalars with parameters, the nodes that wrap one type, and signatures.
#include "lamina/support/caret.hpp"
#include "lamina/support/checked.hpp"
#include "text/print.hpp"
#include "tree/build.hpp"
#include "tree/words.hpp"

namespace lamina {
namespace {

constexpr int64_t kMaxAlign = 32768;

int64_t unit_size(int32_t encoding) {
  switch (encoding) {
    case LAM_ENCODING_ASCII:
    case LAM_ENCODING_UTF8: return 1;
    case LAM_ENCODING_UTF16:
    case LAM_ENCODING_UCS2: return 2;
    case LAM_ENCODING_UTF32: return 4;
    default: fail(LAM_ERROR_VALUE, "unknown encoding {}", encoding);
  }
}

NodeRef make_scalar(int32_t tag, int64_t number, int32_t encoding, int64_t size, int64_t align) {
  Draft node(tag, {});
  node->flags |= LAM_TYPE_SCALAR;
  node->number = number;
  node->encoding = static_cast<uint8_t>(encoding);
  node.set_layout(size, align);
  node.hash_in(number);
  node.hash_in(align * 8 + encoding);
  return node.finish();
}

void check_argument(const Node& type) {
  if (type.tag == LAM_TAG_SIGNATURE || type.tag == LAM_TAG_MODULE) {
    fail(LAM_ERROR_VALUE, "a signature or module cannot be part of another type");
  }
}

bool same_ellipsis(const Node& left, const Node& right) {
  if (!is_ellipsis_tag(left.tag)) return !is_ellipsis_tag(right.tag);
  return left.tag == right.tag && left.name == right.name;
}

}  // namespace

void check_alignment(int64_t value, std::string_view name) {
  if (value < 1 || value > kMaxAlign || (value & (value - 1)) != 0) {
    fail(LAM_ERROR_VALUE, "{} must be a power of two from 1 to {}, not {}", name, kMaxAlign, value);
  }
}

void check_capitalized(std::string_view name, std::string_view what) {
  if (!is_bare_name(name) || !is_upper(name.front())) {
    fail(LAM_ERROR_VALUE,
         "'{}' cannot name {}: it takes a capital letter, then letters, digits and '_', and no "
         "reserved word",
         excerpt(name), what);
  }
}

void check_nestable(const Node& type) {
  if (is_ellipsis_tag(type.tag)) {
    fail(LAM_ERROR_VALUE, "an ellipsis can stand only at the very front of a type");
  }
  check_argument(type);
}

NodeRef with_optional(const Node& type, bool optional) {
  if (type.optional() == optional) return share(type);
  const uint32_t flags = type.flags ^ LAM_TYPE_OPTIONAL;
  if (type.has(kImmortal)) return share(*primitive(type.tag, flags));
  if (!optional) return share(*type.owner);  // only a twin is optional

  const bool list = type.tag == LAM_TAG_VAR_DIM || type.tag == LAM_TAG_ARRAY_DIM;
  if (is_dimension_tag(type.tag) && !list) {
    fail(LAM_ERROR_VALUE, "of the dimensions only var and array can be optional, not that of '{}'",
         describe(type));
  }
  if (type.tag == LAM_TAG_SIGNATURE || type.tag == LAM_TAG_MODULE) {
    fail(LAM_ERROR_VALUE, "a signature or module cannot be optional");
  }
  NodeRef node = twin(type);
  node->flags = flags | LAM_TYPE_HAS_OPTIONAL;
  return node;
}

NodeRef make_char(int32_t encoding) {
  const int64_t unit = unit_size(encoding);
  return make_scalar(LAM_TAG_CHAR, 0, encoding, unit, unit);
}

NodeRef make_fixed_string(int64_t units, int32_t encoding) {
  if (units < 0) fail(LAM_ERROR_VALUE, "a fixed_string cannot have the negative length {}", units);
  const int64_t unit = unit_size(encoding);
  return make_scalar(LAM_TAG_FIXED_STRING, units, encoding, checked_mul(units, unit), unit);
}

NodeRef make_fixed_bytes(int64_t size, int64_t align) {
  if (size < 0) fail(LAM_ERROR_VALUE, "fixed_bytes cannot have the negative size {}", size);
  check_alignment(align, "align");
  if (size % align != 0) {
    fail(LAM_ERROR_VALUE, "the size {} is not a multiple of the alignment {}", size, align);
  }
  return make_scalar(LAM_TAG_FIXED_BYTES, size, 0, size, align);
}

NodeRef make_bytes(int64_t target_align) {
  check_alignment(target_align, "align");
  if (target_align == 1) return share(*primitive(LAM_TAG_BYTES));
  NodeRef node = make_scalar(LAM_TAG_BYTES, target_align, 0, kSlotSize, kSlotAlign);
  node->flags |= LAM_TYPE_HAS_POINTERS;
  return node;
}

NodeRef make_ref(const Node& target) {
  check_nestable(target);
  Draft node(LAM_TAG_REF, {.children = 1});
  node.add_child(target);
  node->flags |= LAM_TYPE_HAS_POINTERS;
  node->traits |= kHasRef;
  if (target.concrete()) node.set_layout(8, 8);
  return node.finish();
}

NodeRef make_constructor(std::string_view name, const Node& content) {
  check_capitalized(name, "a constructor");
  check_nestable(content);
  Draft node(LAM_TAG_CONSTRUCTOR, {.children = 1, .text = name.size() + 1});
  node.set_name(name);
  node.add_child(content);
  if (content.concrete()) node.set_layout(content.datasize, content.align);
  return node.finish();
}

NodeRef make_variable(std::string_view name) {
  check_capitalized(name, "a type variable");
  Draft node(LAM_TAG_VARIABLE, {.text = name.size() + 1});
  node.set_name(name);
  return node.finish();
}

NodeRef make_module(std::string_view name, const Node& content) {
  check_capitalized(name, "a module");
  check_argument(content);
  Draft node(LAM_TAG_MODULE, {.children = 1, .text = name.size() + 1});
  node.set_name(name);
  node.add_child(content);
  node->depth = content.depth;
  return node.finish();
}

NodeRef make_signature(std::span<const lam_member> arguments, size_t inputs) {
  if (arguments.size() > LAM_MAX_DIMS) {
    fail(LAM_ERROR_VALUE, "the signature is past the limit of {} arguments", int{LAM_MAX_DIMS});
  }
  Draft node(LAM_TAG_SIGNATURE, {.children = arguments.size()});
  node->number = static_cast<int64_t>(inputs);
  node.hash_in(inputs);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Node& argument = *arguments[i].type;
    check_argument(argument);
    if (!same_ellipsis(argument, *arguments[0].type)) {
      throw PartError(i, "either all inputs and outputs start with the same ellipsis or none does");
    }
    if (inputs == 0 && !argument.concrete()) {
      throw PartError(i, "the outputs of a signature without inputs must be concrete");
    }
    node.add_child(argument);
  }
  if (!arguments.empty()) --node->depth;
  return node.finish();
}

}  // namespace lamina

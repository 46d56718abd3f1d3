// The accessors of lamina/type.h.
#include "lamina/support/guard.hpp"
#include "lamina/type_match.h"
#include "match/compare.hpp"
#include "text/print.hpp"
#include "tree/build.hpp"

using namespace lamina;

namespace {

const Child* child_at(const Node* type, int64_t position) {
  if (type == nullptr || static_cast<size_t>(position) >= type->children.size()) return nullptr;
  return &type->children[position];
}

int64_t number_if(const Node* type, int32_t tag) {
  return type != nullptr && type->tag == tag ? type->number : 0;
}

/// Writes a property of each dimension.
lam_error* each_fixed(const Node* type, int64_t* out, const char* name, const auto& property) {
  return guard([&] {
    const Node* node = &required(type, "type");
    if (!node->concrete() || node->has(kRagged)) {
      fail(LAM_ERROR_TYPE, "'{}' has no {}: {}", describe(*node), name,
           node->concrete() ? "not all its dimensions are fixed" : "it is abstract");
    }
    if (node->ndim != 0) required(out, name);
    for (; node->ndim != 0; node = &node->item()) *out++ = property(*node);
  });
}

/// No name is that long, so such a size is a mistake.
bool can_be_text(const char* data, size_t size) {
  return size == 0 || (data != nullptr && size <= INT32_MAX);
}

}  // namespace

lam_error* lam_type_print(const lam_type* type, int32_t style, lam_string** out) {
  return produce_string(out, [&] { return print(required(type, "type"), style); });
}

void lam_type_retain(const lam_type* type) {
  if (type != nullptr) type->retain();
}

void lam_type_release(const lam_type* type) {
  if (type != nullptr) type->release();
}

lam_bool lam_type_equal(const lam_type* left, const lam_type* right) {
  if (left == right) return 1;
  return left != nullptr && right != nullptr && equal(*left, *right) ? 1 : 0;
}

uint64_t lam_type_hash(const lam_type* type) { return type != nullptr ? type->hash() : 0; }

lam_error* lam_type_match(const lam_type* pattern, const lam_type* candidate, lam_bool* out) {
  return guard([&] {
    lam_bool& result = required(out, "out");
    result =
        Matcher().match(required(pattern, "pattern"), required(candidate, "candidate")) ? 1 : 0;
  });
}

int32_t lam_type_tag(const lam_type* type) { return type != nullptr ? type->tag : 0; }

uint32_t lam_type_flags(const lam_type* type) { return type != nullptr ? type->flags : 0; }

int64_t lam_type_child_count(const lam_type* type) {
  return type != nullptr ? std::ssize(type->children) : 0;
}

const lam_type* lam_type_child(const lam_type* type, int64_t position) {
  const Child* child = child_at(type, position);
  return child != nullptr ? child->type : nullptr;
}

const char* lam_type_child_name(const lam_type* type, int64_t position, size_t* size) {
  const Child* child = child_at(type, position);
  const std::string_view name = child != nullptr ? child->name : std::string_view();
  if (size != nullptr) *size = name.size();
  return name.data();
}

int64_t lam_type_find_child(const lam_type* type, const char* name, size_t size) {
  if (type == nullptr || !can_be_text(name, size)) return -1;
  return find_child(*type, {name, size});
}

int64_t lam_type_child_offset(const lam_type* type, int64_t position) {
  const Child* child = child_at(type, position);
  return child != nullptr ? child->offset : 0;
}

int64_t lam_type_child_align(const lam_type* type, int64_t position) {
  const Child* child = child_at(type, position);
  return child != nullptr ? child->align : 0;
}

int64_t lam_type_input_count(const lam_type* type) { return number_if(type, LAM_TAG_SIGNATURE); }

const char* lam_type_name(const lam_type* type) {
  return type != nullptr ? type->name.data() : nullptr;
}

int64_t lam_type_extent(const lam_type* type) {
  if (type == nullptr || type->tag == LAM_TAG_BYTES || type->tag == LAM_TAG_SIGNATURE) return 0;
  return type->number;
}

int64_t lam_type_step(const lam_type* type) {
  return type != nullptr && type->concrete() ? type->step : 0;
}

const int64_t* lam_type_offsets(const lam_type* type, int64_t* count) {
  const std::span<int64_t> offsets = type != nullptr ? type->offsets : std::span<int64_t>();
  if (count != nullptr) *count = std::ssize(offsets);
  return offsets.data();
}

int32_t lam_type_encoding(const lam_type* type) { return type != nullptr ? type->encoding : 0; }

int64_t lam_type_target_align(const lam_type* type) { return number_if(type, LAM_TAG_BYTES); }

int64_t lam_type_level_count(const lam_type* type) {
  return type != nullptr ? std::ssize(type->levels) : 0;
}

const lam_level* lam_type_level(const lam_type* type, int64_t position) {
  if (type == nullptr || static_cast<size_t>(position) >= type->levels.size()) return nullptr;
  return &type->levels[position];
}

int64_t lam_type_find_level(const lam_type* type, const lam_level* level) {
  if (type == nullptr || level == nullptr) return -1;
  if (level->kind == LAM_LEVEL_TEXT && !can_be_text(level->text, level->size)) return -1;
  return find_level(*type, *level);
}

int32_t lam_type_ndim(const lam_type* type) { return type != nullptr ? type->ndim : 0; }

const lam_type* lam_type_dtype(const lam_type* type) {
  return type != nullptr ? &type->dtype() : nullptr;
}

const lam_type* lam_type_hidden_dtype(const lam_type* type) {
  const Node* dtype = lam_type_dtype(type);
  while (dtype != nullptr && dtype->tag == LAM_TAG_TYPEDEF) dtype = &dtype->item().dtype();
  return dtype;
}

int64_t lam_type_datasize(const lam_type* type) { return type != nullptr ? type->datasize : 0; }

int64_t lam_type_itemsize(const lam_type* type) { return type != nullptr ? type->itemsize : 0; }

int64_t lam_type_align(const lam_type* type) { return type != nullptr ? type->align : 0; }

lam_error* lam_type_shape(const lam_type* type, int64_t* shape) {
  return each_fixed(type, shape, "shape", [](const Node& node) { return node.number; });
}

lam_error* lam_type_strides(const lam_type* type, int64_t* strides) {
  return each_fixed(type, strides, "strides",
                    [](const Node& node) { return node.step * node.itemsize; });
}

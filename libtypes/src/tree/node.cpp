#include "tree/node.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "lamina/support/guard.hpp"

namespace lamina {
namespace {

struct Primitive {
  int32_t tag;
  uint32_t flags;
  int64_t size;  // -1 for a kind
  int64_t align;
  bool ordered;  // takes a byte order
};

constexpr uint32_t kSigned = LAM_TYPE_SCALAR | LAM_TYPE_SIGNED;
constexpr uint32_t kUnsigned = LAM_TYPE_SCALAR | LAM_TYPE_UNSIGNED;
constexpr uint32_t kFloat = LAM_TYPE_SCALAR | LAM_TYPE_FLOAT;
constexpr uint32_t kComplex = LAM_TYPE_SCALAR | LAM_TYPE_COMPLEX;
constexpr uint32_t kSlot = LAM_TYPE_SCALAR | LAM_TYPE_HAS_POINTERS;

constexpr auto kPrimitives = std::to_array<Primitive>({
    {LAM_TAG_BOOL, LAM_TYPE_SCALAR, 1, 1, true},
    {LAM_TAG_INT8, kSigned, 1, 1, true},
    {LAM_TAG_INT16, kSigned, 2, 2, true},
    {LAM_TAG_INT32, kSigned, 4, 4, true},
    {LAM_TAG_INT64, kSigned, 8, 8, true},
    {LAM_TAG_UINT8, kUnsigned, 1, 1, true},
    {LAM_TAG_UINT16, kUnsigned, 2, 2, true},
    {LAM_TAG_UINT32, kUnsigned, 4, 4, true},
    {LAM_TAG_UINT64, kUnsigned, 8, 8, true},
    {LAM_TAG_BFLOAT16, kFloat, 2, 2, true},
    {LAM_TAG_FLOAT16, kFloat, 2, 2, true},
    {LAM_TAG_FLOAT32, kFloat, 4, 4, true},
    {LAM_TAG_FLOAT64, kFloat, 8, 8, true},
    {LAM_TAG_BCOMPLEX32, kComplex, 4, 2, true},
    {LAM_TAG_COMPLEX32, kComplex, 4, 2, true},
    {LAM_TAG_COMPLEX64, kComplex, 8, 4, true},
    {LAM_TAG_COMPLEX128, kComplex, 16, 8, true},
    {LAM_TAG_STRING, kSlot, kSlotSize, kSlotAlign, false},
    {LAM_TAG_BYTES, kSlot, kSlotSize, kSlotAlign, false},
    {LAM_TAG_ANY_KIND, 0, -1, -1, false},
    {LAM_TAG_SCALAR_KIND, 0, -1, -1, false},
    {LAM_TAG_SIGNED_KIND, 0, -1, -1, true},
    {LAM_TAG_UNSIGNED_KIND, 0, -1, -1, true},
    {LAM_TAG_FLOAT_KIND, 0, -1, -1, true},
    {LAM_TAG_COMPLEX_KIND, 0, -1, -1, true},
    {LAM_TAG_FIXED_STRING_KIND, 0, -1, -1, false},
    {LAM_TAG_FIXED_BYTES_KIND, 0, -1, -1, false},
});

// The lowest three flags number a primitive's variants; 6 and 7 would have both byte orders.
constexpr uint32_t kVariants = 6;
static_assert((LAM_TYPE_OPTIONAL | kByteOrder) == 7);

constexpr auto kRowOfTag = [] {
  std::array<uint8_t, LAM_TAG_FIXED_BYTES_KIND + 1> rows{};
  rows.fill(UINT8_MAX);
  for (size_t row = 0; row < kPrimitives.size(); ++row) {
    rows[kPrimitives[row].tag] = static_cast<uint8_t>(row);
  }
  return rows;
}();

/// Filled by the compiler, so that these types exist before any constructor runs.
struct PrimitiveNodes {
  Node nodes[kPrimitives.size()][kVariants];

  constexpr PrimitiveNodes() {
    for (size_t row = 0; row < kPrimitives.size(); ++row) {
      const Primitive& facts = kPrimitives[row];
      for (uint32_t marks = 0; marks < kVariants; ++marks) {
        Node& node = nodes[row][marks];
        node.tag = facts.tag;
        node.flags = facts.flags | marks;
        if (facts.size >= 0) node.flags |= LAM_TYPE_CONCRETE | kContiguous;
        if ((marks & LAM_TYPE_OPTIONAL) != 0) node.flags |= LAM_TYPE_HAS_OPTIONAL;
        node.traits = kImmortal;
        node.datasize = node.itemsize = facts.size;
        node.align = facts.align;
        node.number = facts.tag == LAM_TAG_BYTES ? 1 : 0;
        node.body_hash = mix(0, facts.tag);
      }
    }
  }
};
constinit PrimitiveNodes primitive_nodes;

/// Hands out `count` values from the memory at `cursor`.
template <class T>
std::span<T> carve(char*& cursor, size_t count) noexcept {
  if (count == 0) return {};
  auto* first = reinterpret_cast<T*>(cursor);
  cursor += count * sizeof(T);
  return {first, count};
}

}  // namespace

const Node* primitive(int32_t tag, uint32_t flags) noexcept {
  if (static_cast<uint32_t>(tag) >= kRowOfTag.size()) return nullptr;
  const uint8_t row = kRowOfTag[tag];
  if (row == UINT8_MAX) return nullptr;
  const uint32_t marks = flags & (LAM_TYPE_OPTIONAL | (kPrimitives[row].ordered ? kByteOrder : 0));
  return marks < kVariants ? &primitive_nodes.nodes[row][marks] : nullptr;
}

Draft::Draft(int32_t tag, const Room& room) {
  // Each count is that of an array that exists, so the sum cannot overflow.
  const size_t size = sizeof(Node) + room.children * sizeof(Child) +
                      room.offsets * sizeof(int64_t) + room.levels * sizeof(lam_level) +
                      room.index * sizeof(uint32_t) + room.text;
  auto* cursor = static_cast<char*>(::operator new(size));
  node_ = NodeRef::adopt(new (cursor) Node);
  cursor += sizeof(Node);
  node_->tag = tag;
  node_->body_hash = mix(0, tag);
  node_->children = carve<Child>(cursor, room.children).first(0);
  node_->offsets = carve<int64_t>(cursor, room.offsets);
  node_->levels = carve<lam_level>(cursor, room.levels);
  node_->index = carve<uint32_t>(cursor, room.index);
  std::fill(node_->index.begin(), node_->index.end(), 0);
  text_ = cursor;
  // Comparing long names takes time, however few nodes hold them.
  if (room.levels == 0) node_->weight += static_cast<int64_t>(room.text / 64);
}

std::string_view Draft::keep(std::string_view text) noexcept {
  const std::string_view copy(text_, text.size());
  text_ = std::copy(text.begin(), text.end(), text_);
  *text_++ = '\0';
  return copy;
}

void Draft::set_name(std::string_view name) noexcept {
  node_->name = keep(name);
  hash_in(hash_text(name));
}

Child& Draft::add_child(const Node& type) noexcept {
  Node& node = *node_;
  type.retain();
  node.children = {node.children.data(), node.children.size() + 1};
  node.flags |= type.flags & (LAM_TYPE_HAS_OPTIONAL | LAM_TYPE_HAS_POINTERS | LAM_TYPE_HAS_VAR);
  node.traits |= type.traits & kHasRef;
  node.depth = std::max(node.depth, type.depth + 1);
  node.weight += type.weight;
  hash_in(type.hash());
  return *new (&node.children.back()) Child{&type, {}, 0, 0};
}

void Draft::set_layout(int64_t size, int64_t align) noexcept {
  node_->flags |= LAM_TYPE_CONCRETE | kContiguous;
  node_->datasize = node_->itemsize = size;
  node_->align = align;
}

NodeRef Draft::finish() {
  if (node_->ndim > LAM_MAX_DIMS) fail_dimensions();
  if (node_->depth > LAM_MAX_NESTING) fail_nesting();
  if (node_->weight > LAM_MAX_TYPE_NODES) fail_nodes();
  return std::move(node_);
}

NodeRef twin(const Node& node) {
  NodeRef copy = NodeRef::adopt(new (::operator new(sizeof(Node))) Node);
  static_cast<NodeData&>(*copy) = node;
  copy->owner = node.owner != nullptr ? node.owner : &node;
  copy->owner->retain();
  return copy;
}

void fail_nesting() {
  fail(LAM_ERROR_VALUE, "the type is past the nesting limit of {} levels", int{LAM_MAX_NESTING});
}

void fail_dimensions() {
  fail(LAM_ERROR_VALUE, "the type is past the limit of {} dimensions", int{LAM_MAX_DIMS});
}

void fail_nodes() {
  fail(LAM_ERROR_VALUE,
       "the type is past the limit of {} nodes, with its typedefs and shared parts written out",
       int{LAM_MAX_TYPE_NODES});
}

}  // namespace lamina

void lam_type::destroy() const noexcept {
  if (owner != nullptr) {
    owner->release();
  } else {
    for (const lamina::Child& child : children) child.type->release();
    if (definition != nullptr) definition->release();
  }
  ::operator delete(const_cast<lam_type*>(this));
}

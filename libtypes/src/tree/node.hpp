// The node behind lam_type. Everything an accessor returns is worked out when the node is made.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "lamina/support/ref.hpp"
#include "lamina/type.h"

namespace lamina {

/// The parts of a node's flags that belong to the node alone and are not implied by its tag.
constexpr uint32_t kByteOrder = LAM_TYPE_LITTLE_ENDIAN | LAM_TYPE_BIG_ENDIAN;
constexpr uint32_t kDemands = LAM_TYPE_DEMANDS_C | LAM_TYPE_DEMANDS_F;
constexpr uint32_t kMarks = LAM_TYPE_OPTIONAL | kByteOrder | kDemands | LAM_TYPE_VARIADIC;
constexpr uint32_t kContiguous = LAM_TYPE_C_CONTIGUOUS | LAM_TYPE_F_CONTIGUOUS;

/// Properties that the ABI does not show.
enum Trait : uint8_t {
  kImmortal = 1 << 0,
  kHasRef = 1 << 1,
  // Of the run of dimensions from this node inward:
  kRagged = 1 << 3,      // it has a var or array dimension
  kHasOffsets = 1 << 4,  // it has a concrete var dimension
  kGaps = 1 << 5,        // offsets start above 0, or the fixed dimensions are not C-contiguous
};

/// The size and alignment of a string, bytes or `array` value.
constexpr int64_t kSlotSize = 16;
constexpr int64_t kSlotAlign = 8;

/// `copies` above an extent of 0, where the offsets fit any number of enclosing items.
constexpr int64_t kAnyCopies = -1;

struct Child {
  const lam_type* type = nullptr;
  std::string_view name;  // followed by a NUL
  int64_t offset = 0;
  int64_t align = 0;
};

constexpr uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
  return (hash ^ (hash >> 29)) + 0x632BE59BD9B4E019U;
}

inline uint64_t hash_text(std::string_view text) { return std::hash<std::string_view>()(text); }

constexpr bool is_number_tag(int32_t tag) {
  return tag >= LAM_TAG_INT8 && tag <= LAM_TAG_COMPLEX128;
}
constexpr bool is_dimension_tag(int32_t tag) {
  return tag >= LAM_TAG_FIXED_DIM && tag <= LAM_TAG_ARRAY_ELLIPSIS_DIM;
}
constexpr bool is_ellipsis_tag(int32_t tag) {
  return tag >= LAM_TAG_ELLIPSIS_DIM && tag <= LAM_TAG_ARRAY_ELLIPSIS_DIM;
}

/// What a node says, apart from who owns it. The spans point behind the owning node, into the same
/// allocation.
struct NodeData {
  int32_t tag = 0;
  uint32_t flags = 0;
  uint8_t traits = 0;
  uint8_t encoding = 0;
  int16_t ndim = 0;
  int32_t depth = 0;  // levels of nesting below this node, through typedefs
  int64_t datasize = -1;
  int64_t itemsize = -1;
  int64_t align = -1;
  const lam_type* element = nullptr;  // of a dimension: the dtype
  std::span<Child> children;
  /// A fixed extent, the units of a fixed_string, the size of fixed_bytes, the target alignment of
  /// bytes, or the number of a signature's inputs.
  int64_t number = 0;
  int64_t step = 0;
  // Of the fixed dimensions from here to the next var, array or element:
  int64_t span = 1;
  int64_t elements = 1;
  /// With kHasOffsets: how many values of this type the offsets describe.
  int64_t copies = 1;
  int64_t weight = 1;      // what counts towards LAM_MAX_TYPE_NODES
  uint64_t body_hash = 0;  // of everything but the marks
  std::string_view name;   // followed by a NUL
  std::span<int64_t> offsets;
  std::span<lam_level> levels;
  std::span<uint32_t> index;             // a hash table of names or levels; empty if they are few
  const lam_type* definition = nullptr;  // of a typedef: as registered, not as instantiated
};

}  // namespace lamina

struct lam_type : lamina::NodeData {
  mutable lamina::RefCount references;
  /// Of a twin, which differs from another node only in its marks: the node that owns the
  /// children and the memory that both point to.
  const lam_type* owner = nullptr;

  void retain() const noexcept {
    if (!has(lamina::kImmortal)) references.increment();
  }
  void release() const noexcept {
    if (!has(lamina::kImmortal) && references.decrement()) destroy();
  }

  bool is(uint32_t bits) const noexcept { return (flags & bits) != 0; }
  bool has(uint32_t trait) const noexcept { return (traits & trait) != 0; }
  bool optional() const noexcept { return is(LAM_TYPE_OPTIONAL); }
  bool concrete() const noexcept { return is(LAM_TYPE_CONCRETE); }
  uint64_t hash() const noexcept { return lamina::mix(body_hash, flags & lamina::kMarks); }
  /// The only child.
  const lam_type& item() const noexcept { return *children[0].type; }
  const lam_type& dtype() const noexcept { return ndim != 0 ? *element : *this; }
  /// What is left under `count` dimensions.
  const lam_type& below(int64_t count) const noexcept {
    const lam_type* type = this;
    for (; count > 0; --count) type = &type->item();
    return *type;
  }

 private:
  void destroy() const noexcept;
};

namespace lamina {

using Node = lam_type;
using NodeRef = Ref<lam_type>;

inline NodeRef share(const Node& node) noexcept { return NodeRef::borrow(&node); }

/// The one object for a type without parameters, or null.
const Node* primitive(int32_t tag, uint32_t flags = 0) noexcept;

/// How much a new node holds.
struct Room {
  size_t children = 0;
  size_t offsets = 0;
  size_t levels = 0;
  size_t index = 0;
  size_t text = 0;  // bytes, with a NUL for each piece
};

/// A node under construction, abstract until it is given a layout.
class Draft {
 public:
  Draft(int32_t tag, const Room& room);

  Node* operator->() const noexcept { return node_.get(); }
  Node& operator*() const noexcept { return *node_; }

  /// Copies text into the node.
  std::string_view keep(std::string_view text) noexcept;
  void set_name(std::string_view name) noexcept;
  /// Retains a child and inherits what holds for a whole type if it holds for a part.
  Child& add_child(const Node& type) noexcept;
  /// Makes the node a concrete element.
  void set_layout(int64_t size, int64_t align) noexcept;
  void hash_in(uint64_t value) noexcept { node_->body_hash = mix(node_->body_hash, value); }
  /// Checks the limits, which bound the time and stack of every walk over a type.
  NodeRef finish();

 private:
  NodeRef node_;
  char* text_;
};

/// A node with the same content as `node`, for the caller to change its marks.
NodeRef twin(const Node& node);

[[noreturn]] void fail_nesting();
[[noreturn]] void fail_dimensions();
[[noreturn]] void fail_nodes();

}  // namespace lamina

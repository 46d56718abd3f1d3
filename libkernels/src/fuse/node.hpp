// The graph of an expression.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "engine/host.hpp"
#include "engine/kernel.hpp"
#include "functions/generate.hpp"
#include "fuse/report.hpp"
#include "lamina/expr.h"
#include "lamina/support/ref.hpp"

namespace lamina::fuse {

using Node = lam_expr;
using NodeRef = Ref<Node>;

/// A node, or else an array, or else a host number in the type that its user wants.
struct Operand {
  NodeRef node{};
  Array array{};
  Scalar scalar{};

  bool is_constant() const { return !node && !array; }
  /// Null for a host number and for a pending node.
  inline const lam_array* value() const;
  inline const lam_type* dtype() const;
  inline std::span<const int64_t> shape() const;
  inline Device device() const;
};

/// A node's operands. As many as most have need no memory of their own.
class Operands {
 public:
  Operand* begin() { return size_ <= kNear ? near_ : far_.get(); }
  const Operand* begin() const { return size_ <= kNear ? near_ : far_.get(); }
  Operand* end() { return begin() + size_; }
  const Operand* end() const { return begin() + size_; }
  Operand& operator[](size_t i) { return begin()[i]; }
  const Operand& operator[](size_t i) const { return begin()[i]; }

  /// For a list that is empty.
  void make_room(size_t size) {
    if (size > kNear) far_ = std::make_unique<Operand[]>(size);
    size_ = size;
  }
  /// Hands them to a list that is empty.
  void move_to(Operands& other) noexcept {
    other = std::move(*this);
    size_ = 0;
  }

 private:
  static constexpr size_t kNear = 2;

  Operand near_[kNear];
  std::unique_ptr<Operand[]> far_;
  size_t size_ = 0;
};

/// A view of fixed dimensions, as strides over the positions of its base's elements in C order.
struct Reindexing {
  Ints base_shape;
  int64_t offset = 0;
  Ints strides;
  std::function<Array(const Array&)> take;  // the same view of an array
};

class SavedCall;

/// A longer graph is cut into stretches of this many nodes, which bounds the size of a program.
inline constexpr int32_t kStretch = 512;

/// Guards what can change in any node. It is never held while values are computed or freed.
std::mutex& graph_mutex();

}  // namespace lamina::fuse

struct lam_expr {
 public:
  enum class Kind : uint8_t {
    kArray,
    kMap,  // a kernel, or without one a conversion to the dtype, of operands that broadcast
    kGenerated,
    kView,
    kReduction
  };

  /// `function` is for people to read, and may be null.
  static lamina::fuse::NodeRef make(Kind kind, const lam_function* function, lamina::Type dtype,
                                    std::span<const int64_t> shape);
  static lamina::fuse::NodeRef of(lamina::Array array, lamina::fuse::Provenance provenance = {});

  lam_expr(const lam_expr&) = delete;
  lam_expr& operator=(const lam_expr&) = delete;

  void retain() const noexcept { references_.fetch_add(1, std::memory_order_relaxed); }
  void release() const noexcept;
  /// For a node that no other thread can see yet. Throws if they are on different devices.
  void set_operands(std::vector<lamina::fuse::Operand> given);
  bool has_one_owner() const noexcept { return references_.load(std::memory_order_relaxed) == 1; }

  /// Null while it is pending.
  const lam_array* value() const noexcept { return value_.load(std::memory_order_acquire); }
  /// Where the value came from, once there is one.
  const lamina::fuse::Provenance& provenance() const noexcept { return provenance_; }
  /// Gives it its value and drops its operands, unless another thread has done that meanwhile.
  void settle(lamina::Array array, lamina::fuse::Provenance provenance);

  bool is_ragged() const noexcept { return count == LAM_RAGGED; }

  // These never change once the node has been built.
  Kind kind = Kind::kArray;
  uint8_t output = 0;      // which of the kernel's
  bool is_lasting = true;  // its kernel lives for ever
  uint64_t serial = 0;     // greater than that of any operand
  int64_t count = 0;       // of the elements, or LAM_RAGGED; 0 for kArray
  float held_bytes = 0;    // of the arrays under it, which may be counted many times
  const lam_function* function = nullptr;
  lamina::Type dtype;
  lamina::Ints shape;
  lamina::Device device;
  const lamina::Kernel* kernel = nullptr;
  std::shared_ptr<const lamina::Generator> generator;
  std::shared_ptr<const lamina::fuse::Reindexing> reindexing;
  std::shared_ptr<const lamina::fuse::SavedCall> reduction;

  // These need the graph's mutex.
  lamina::fuse::Operands operands;
  int32_t mark = -1;       // its place in the walk at hand
  bool was_fused = false;  // some pass has computed it without keeping it

 private:
  lam_expr() = default;
  ~lam_expr() { lam_array_release(value_.load(std::memory_order_relaxed)); }
  bool drop_reference() const noexcept;

  mutable std::atomic<int64_t> references_ = 1;
  std::atomic<const lam_array*> value_ = nullptr;
  lamina::fuse::Provenance provenance_;
  lam_expr* next_to_free_ = nullptr;
};

namespace lamina::fuse {

const lam_array* Operand::value() const { return node ? node->value() : array.get(); }
const lam_type* Operand::dtype() const {
  return node ? node->dtype.get() : lam_array_dtype(array.get());
}
std::span<const int64_t> Operand::shape() const {
  return node ? std::span<const int64_t>(node->shape) : array.shape();
}

Device Operand::device() const { return node ? node->device : array.device(); }

/// Roughly, since a ragged extent counts as 1.
float size_in_bytes(std::span<const int64_t> shape, int64_t item_size);

/// The pending nodes that some roots need, each after its operands, with `mark` as their position.
/// It holds the graph's mutex while it lives.
class PendingNodes {
 public:
  explicit PendingNodes(std::span<Node* const> roots);
  PendingNodes(const PendingNodes&) = delete;
  PendingNodes& operator=(const PendingNodes&) = delete;
  ~PendingNodes();

  std::span<Node* const> nodes() const { return nodes_; }
  /// The operand's position, or -1 if it is not pending.
  static int32_t position(const Operand& operand) { return operand.node ? operand.node->mark : -1; }

 private:
  PendingNodes() : lock_(graph_mutex()) {}

  std::lock_guard<std::mutex> lock_;
  SmallVector<Node*, 32> nodes_;
};

/// An error in evaluating the node with this serial number.
struct NodeError : Error {
  NodeError(const Error& error, uint64_t node) : Error(error), serial(node) {}
  uint64_t serial;
};

}  // namespace lamina::fuse

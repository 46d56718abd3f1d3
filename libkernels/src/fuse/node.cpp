#include "fuse/node.hpp"

#include <algorithm>

#include "engine/arrays.hpp"
#include "lamina/support/fork.hpp"
#include "lamina/support/placement.hpp"

using namespace lamina;
using namespace lamina::fuse;

namespace {

uint64_t next_serial() {
  static std::atomic<uint64_t> last = 0;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

constinit std::mutex graph;
const HeldAcrossFork<graph> kForkHandlers;

}  // namespace

std::mutex& fuse::graph_mutex() { return graph; }

NodeRef lam_expr::make(Kind kind, const lam_function* function, Type dtype,
                       std::span<const int64_t> shape) {
  NodeRef node = NodeRef::adopt(new lam_expr);
  node->kind = kind;
  node->serial = next_serial();
  node->function = function;
  node->dtype = std::move(dtype);
  node->shape.append(shape);
  if (kind != Kind::kArray) {
    const bool ragged = std::ranges::find(shape, LAM_RAGGED) != shape.end();
    node->count = ragged ? int64_t{LAM_RAGGED} : element_count(shape);
  }
  return node;
}

NodeRef lam_expr::of(Array array, Provenance provenance) {
  NodeRef node = make(Kind::kArray, nullptr, array.dtype(), array.shape());
  node->device = array.device();
  node->provenance_ = std::move(provenance);
  node->value_.store(array.release(), std::memory_order_relaxed);
  return node;
}

float fuse::size_in_bytes(std::span<const int64_t> shape, int64_t item_size) {
  auto size = static_cast<float>(item_size);
  for (const int64_t extent : shape) size *= static_cast<float>(std::max<int64_t>(extent, 1));
  return size;
}

void lam_expr::set_operands(std::vector<Operand> given) {
  operands.make_room(given.size());
  std::ranges::move(given, operands.begin());
  for (const Operand& operand : operands) {
    if (operand.is_constant()) continue;
    held_bytes += operand.value() == nullptr
                      ? operand.node->held_bytes
                      : size_in_bytes(operand.shape(), lam_type_itemsize(operand.dtype()));
    if (!device) device = operand.device().processor();
  }
  if (!device) return;
  for (const Operand& operand : operands) {
    const Device own = operand.device().processor();
    if (own || !operand.shape().empty()) require_one_processor(device.get(), own.get());
  }
}

bool lam_expr::drop_reference() const noexcept {
  return references_.load(std::memory_order_acquire) == 1 ||
         references_.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

void lam_expr::release() const noexcept {
  if (!drop_reference()) return;
  // A list takes the place of recursion, since a chain may be of any length.
  for (auto* dead = const_cast<lam_expr*>(this); dead != nullptr;) {
    lam_expr* rest = dead->next_to_free_;
    for (Operand& operand : dead->operands) {
      lam_expr* const below = operand.node.release();
      if (below == nullptr || !below->drop_reference()) continue;
      below->next_to_free_ = std::exchange(rest, below);
    }
    delete std::exchange(dead, rest);
  }
}

void lam_expr::settle(Array array, Provenance provenance) {
  Operands dropped;  // after the lock, since freeing an array may call anything
  const std::lock_guard lock(graph_mutex());
  if (value() != nullptr) return;
  operands.move_to(dropped);
  provenance_ = std::move(provenance);
  value_.store(array.release(), std::memory_order_release);
}

PendingNodes::PendingNodes(std::span<Node* const> roots) : PendingNodes() {
  const auto add = [&](Node* node) {
    if (node == nullptr || node->mark >= 0 || node->value() != nullptr) return;
    nodes_.push_back(node);
    node->mark = 0;
  };
  for (Node* root : roots) add(root);
  for (size_t done = 0; done < nodes_.size();) {
    for (const Operand& operand : nodes_[done++]->operands) add(operand.node.get());
  }
  // Nodes are found from the last on, which leaves little for the sort to do.
  std::ranges::reverse(nodes_);
  std::ranges::sort(nodes_, {}, &Node::serial);
  for (size_t i = 0; i < nodes_.size(); ++i) nodes_[i]->mark = static_cast<int32_t>(i);
}

PendingNodes::~PendingNodes() {
  for (Node* node : nodes_) node->mark = -1;
}

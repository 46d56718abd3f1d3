// The C functions of lamina/expr.h.
#include "lamina/expr.h"

#include "fuse/build.hpp"
#include "fuse/compile.hpp"
#include "fuse/evaluate.hpp"
#include "lamina/support/guard.hpp"

using namespace lamina;
using namespace lamina::fuse;

namespace {

std::span<Node* const> required_nodes(const lam_expr* const* exprs, int64_t count,
                                      const char* name) {
  for (const lam_expr* expr : required_list(exprs, count, name)) required_handle(expr, name);
  return {const_cast<Node* const*>(exprs), static_cast<size_t>(count)};
}

std::vector<Provenance> provenances_of(std::span<Node* const> nodes) {
  std::vector<Provenance> provenances;
  for (const Node* node : nodes) {
    if (node->value() != nullptr) provenances.push_back(node->provenance());
  }
  return provenances;
}

}  // namespace

void lam_expr_retain(const lam_expr* expr) {
  if (expr != nullptr) expr->retain();
}

void lam_expr_release(const lam_expr* expr) {
  if (expr != nullptr) expr->release();
}

lam_error* lam_expr_of(const lam_array* array, lam_expr** out) {
  return produce(out, [&] { return Node::of(Array::borrow(required_handle(array, "array"))); });
}

lam_error* lam_expr_call(const lam_function* function, const lam_value* arguments,
                         int64_t argument_count, const lam_named* named, int64_t named_count,
                         lam_expr** results, int64_t capacity, int64_t* result_count) {
  int64_t needed = 0;
  lam_error* const error = guard([&] {
    required_list(results, capacity, "results");
    const lam_function& callee = required(function, "function");
    const auto positional = required_list(arguments, argument_count, "arguments");
    if (named_count == 0 && capacity > 0) {
      if (NodeRef node = build_plain_call(callee, positional)) {
        *results = node.release();
        needed = 1;
        return;
      }
    }
    for (NodeRef& node : build_call(callee, positional, required_list(named, named_count, "named"),
                                    capacity, needed)) {
      *results++ = node.release();
    }
  });
  if (result_count != nullptr && (error == nullptr || needed > std::max<int64_t>(capacity, 0)))
    *result_count = needed;
  return error;
}

lam_error* lam_expr_index(const lam_expr* expr, const lam_key* key, int64_t count, lam_expr** out) {
  return produce(out, [&] {
    const NodeRef base = NodeRef::borrow(required_handle(expr, "expr"));
    return build_index(base, required_list(key, count, "key"));
  });
}

const lam_type* lam_expr_dtype(const lam_expr* expr) {
  return expr != nullptr ? expr->dtype.get() : nullptr;
}

int32_t lam_expr_ndim(const lam_expr* expr) {
  return expr != nullptr ? static_cast<int32_t>(expr->shape.size()) : 0;
}

const int64_t* lam_expr_shape(const lam_expr* expr) {
  return expr != nullptr ? expr->shape.data() : nullptr;
}

const lam_device* lam_expr_device(const lam_expr* expr) {
  if (expr == nullptr) return nullptr;
  return expr->value() != nullptr ? lam_array_device(expr->value()) : expr->device.get();
}

const lam_array* lam_expr_array(const lam_expr* expr) {
  return expr != nullptr ? expr->value() : nullptr;
}

lam_error* lam_expr_evaluate(const lam_expr* const* exprs, int64_t count) {
  return guard([&] { evaluate(required_nodes(exprs, count, "exprs")); });
}

lam_error* lam_expr_evaluate_readers(const lam_expr* const* exprs, int64_t count,
                                     const lam_array* target) {
  return guard([&] {
    evaluate_readers(required_nodes(exprs, count, "exprs"),
                     Array::borrow(required_handle(target, "target")));
  });
}

lam_error* lam_expr_store(const lam_expr* expr, const lam_array* target, lam_expr** out) {
  return guard([&] {
    NodeRef written = store(NodeRef::borrow(required_handle(expr, "expr")),
                            Array::borrow(required_handle(target, "target")));
    if (out != nullptr) *out = written.release();
  });
}

lam_error* lam_expr_explain(const lam_expr* const* results, int64_t count,
                            const lam_expr* const* others, int64_t other_count, lam_string** out) {
  return produce_string(out, [&] {
    const std::span<Node* const> nodes = required_nodes(results, count, "results");
    const std::span<Node* const> other_nodes = required_nodes(others, other_count, "others");
    evaluate(nodes);
    return describe_passes(provenances_of(nodes), provenances_of(other_nodes));
  });
}

int64_t lam_expr_plan_count(void) { return plan_count(); }

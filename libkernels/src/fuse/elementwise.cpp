// Calls of element-wise functions as nodes.
#include <algorithm>

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "engine/line.hpp"
#include "engine/operation.hpp"
#include "extend/user_kernel.hpp"
#include "fuse/rules.hpp"
#include "lamina/parts.hpp"
#include "lamina/support/guard.hpp"

namespace lamina::fuse {
namespace {

/// In the place of a parameter: the operand None.
constexpr int kNone = -1;

/// Which of a call's parameters are the operands of a kernel.
using Choice = SmallVector<int, kMaxOperands>;

bool is_optional(const Operand& operand) {
  return !operand.is_constant() && (lam_type_flags(operand.dtype()) & LAM_TYPE_OPTIONAL) != 0;
}

/// Whether the lists of a ragged extent agree is found out when they are read.
Ints broadcast_shape(std::span<const Operand> operands) {
  Ints shape;
  for (const Operand& operand : operands) {
    const std::span<const int64_t> own = operand.shape();
    while (shape.size() < own.size()) shape.insert_at(0, 1);
    for (size_t i = 1; i <= own.size(); ++i) {
      int64_t& extent = shape[shape.size() - i];
      const int64_t other = own[own.size() - i];
      if (extent == 1 || other == LAM_RAGGED) extent = other;
      if (extent == other || other == 1 || extent == LAM_RAGGED) continue;
      std::string shapes;
      for (const Operand& each : operands) {
        if (each.is_constant()) continue;
        shapes += (shapes.empty() ? "" : " and ") + describe_shape(each.shape());
      }
      fail(LAM_ERROR_VALUE, "shapes {} do not broadcast", shapes);
    }
  }
  return shape;
}

std::vector<NodeRef> make_nodes(const lam_function& function, const Kernel& kernel,
                                std::vector<Operand> operands) {
  size_t optional_count = 0;
  for (Operand& operand : operands) {
    if (const lam_array* const array = operand.value();
        array != nullptr && lam_array_strides(array) == nullptr) {
      Array regular = plain(Array::borrow(array));
      if (regular.ndim() > 0 && regular.shape()[0] == LAM_RAGGED) return {};  // a missing list
      if (regular.get() != array) {
        operand = {
            Node::of(std::move(regular), operand.node ? operand.node->provenance() : Provenance())};
      }
    }
    if (is_optional(operand)) ++optional_count;
  }
  const Ints shape = broadcast_shape(operands);
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return {};

  std::vector<NodeRef> nodes(kernel.output_count());
  for (size_t i = 0; i < nodes.size(); ++i) {
    Type dtype = Type::borrow(kernel.types[kernel.input_count + i]);
    if (lamina::is_optional(kernel, optional_count)) dtype = dtype.with_optional();
    nodes[i] = Node::make(Node::Kind::kMap, &function, std::move(dtype), shape);
    nodes[i]->kernel = &kernel;
    nodes[i]->output = static_cast<uint8_t>(i);
    nodes[i]->is_lasting = function.is_lasting;
    if (i + 1 < nodes.size()) nodes[i]->set_operands(operands);
  }
  nodes.back()->set_operands(std::move(operands));
  return nodes;
}

SmallVector<const lam_value*, kMaxOperands> values_of(const Request& request,
                                                      const Choice& choice) {
  static constexpr lam_value kMissing{};
  SmallVector<const lam_value*, kMaxOperands> values;
  for (const int i : choice) values.push_back(i == kNone ? &kMissing : request.call().values()[i]);
  return values;
}

std::vector<NodeRef> defer_kernel(const Request& request, const Kernel* kernel,
                                  const Choice& choice) {
  if (kernel == nullptr) return {};
  const auto values = values_of(request, choice);
  std::vector<Operand> operands(choice.size());
  for (size_t i = 0; i < choice.size(); ++i) {
    const lam_value& value = *values[i];
    const Tag tag = lam_type_tag(kernel->types[i]);
    if (value.kind == LAM_VALUE_BIG_INT || !is_number(tag)) return {};
    if (value.kind == LAM_VALUE_ARRAY) {
      operands[i] = request.operand(choice[i]);
      if (!is_number(lam_type_tag(operands[i].dtype()))) return {};
    } else if (value.kind == LAM_VALUE_NONE) {
      operands[i].array = host_array(value, LAM_TAG_BOOL);
    } else {
      operands[i].scalar = host_scalar(value, tag);
    }
  }
  return make_nodes(request.function(), *kernel, std::move(operands));
}

const Operation& operation_named(std::string_view name) {
  return *default_table().find(name).operation;
}

/// The call as one of another operation.
std::vector<NodeRef> defer_as(const Request& request, std::string_view name, const Choice& choice) {
  return defer_kernel(request, operation_named(name).resolve(values_of(request, choice)), choice);
}

/// The kernel of `square` if it gives what this one of `power` does, or else that one.
const Kernel* as_square(const lam_function& function, const lam_value& exponent,
                        const Kernel* kernel) {
  const bool is_two = exponent.kind == LAM_VALUE_FLOAT
                          ? exponent.real == 2
                          : exponent.kind == LAM_VALUE_INT && exponent.integer == 2;
  const std::string_view name = function.name;
  if (!is_two || (name != "power" && name != "pow")) return kernel;
  const Tag tag = lam_type_tag(kernel->types[0]);
  return is_complex(tag) ? kernel : operation_named("square").resolve(std::span(&tag, 1));
}

std::vector<NodeRef> defer_user_kernel(const Request& request) {
  const lam_function& function = request.function();
  const Call& call = request.call();
  const size_t count = function.positional_count;
  if (function.operation && !call.is_none("dtype")) return {};
  // An element kernel takes any shape, so the stand-ins find the one that the arrays would.
  for (size_t i = 0; i < function.user_kernels->size(); ++i) {
    if (!(*function.user_kernels)[i]->signature.is_elementwise()) return {};
  }
  const Resolution resolution = resolve_user_kernel(function, {call.values(), count});
  if (resolution.kernel == nullptr || resolution.kernel->element == nullptr) return {};
  std::vector<Operand> operands(count);
  for (size_t i = 0; i < count; ++i) {
    const Array& input = resolution.inputs[i];
    const Node* const node = request.node(i);
    const bool is_as_given =
        node != nullptr && (is_number(tag_of(input)) || input.get() == call.values()[i]->data);
    if (node != nullptr && !is_as_given && node->value() != call.values()[i]->data) return {};
    operands[i] = is_as_given ? request.operand(i) : Operand{{}, input};
  }
  return make_nodes(function, resolution.kernel->tiles, std::move(operands));
}

/// The functions that have parameters of their own, in the calls that one kernel serves.
std::vector<NodeRef> defer_special(const Request& request) {
  const Call& call = request.call();
  const std::string& name = request.function().name;
  if (name == "round") {
    const lam_value& decimals = call.value("decimals");
    if (decimals.kind == LAM_VALUE_INT && decimals.integer == 0)
      return defer_as(request, name, {0});
  } else if (name == "clip") {
    const auto values = values_of(request, {0, 1, 2});
    if (operation_named(name).resolve(values) == nullptr) return {};
    const Tag common = common_tag(values);
    for (const lam_value* bound : {values[1], values[2]}) {
      if (bound->kind != LAM_VALUE_ARRAY && !host_fits(*bound, common)) return {};
    }
    if (call.is_none("max")) return defer_as(request, "maximum", {0, call.is_none("min") ? 0 : 1});
    if (call.is_none("min")) return defer_as(request, "minimum", {0, 2});
    return defer_as(request, name, {0, 1, 2});
  } else if (name == "fill_missing") {
    if (call.is_none("axis") && call.is_none("dtype")) return defer_as(request, name, {0, 1});
  } else if (name == "is_missing" || name == "mask") {
    if (!call.is_none("axis") || call.values()[0]->kind != LAM_VALUE_ARRAY) return {};
    if (name == "is_missing") return defer_as(request, "equaln", {0, kNone});
    return defer_as(request, "where", {1, 0, kNone});
  }
  return {};
}

}  // namespace

NodeRef defer_plain(const lam_function& function, std::span<const lam_value> arguments) {
  if (!function.is_operation || function.output_count != 1 ||
      arguments.size() != function.positional_count || function.user_kernels->size() > 0) {
    return {};
  }
  Tag tags[kMaxOperands];
  std::span<const int64_t> shape;
  float held_bytes = 0;
  int64_t own_bytes = 0;
  bool has_host = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const lam_value& value = arguments[i];
    tags[i] = 0;
    if (value.kind == LAM_VALUE_INT || value.kind == LAM_VALUE_FLOAT) {
      has_host = true;
      continue;
    }
    if (value.data == nullptr) return {};
    const auto* const node = static_cast<const Node*>(value.data);
    const bool is_pending = value.kind == LAM_VALUE_EXPR && node->value() == nullptr;
    std::span<const int64_t> own;
    if (is_pending) {
      tags[i] = node->dtype.tag();
      if (node->count < 1 || node->device || node->dtype.get() != number_type(tags[i])) return {};
      own = node->shape;
      held_bytes += node->held_bytes;
    } else {
      if (value.kind != LAM_VALUE_EXPR && value.kind != LAM_VALUE_ARRAY) return {};
      Line line;
      const lam_array* const array = value.kind == LAM_VALUE_EXPR ? node->value() : array_of(value);
      if (!line.take(array) || line.is_optional) return {};
      tags[i] = line.tag;
      own = line.shape;
      own_bytes += line.count * size_of(line.tag);
    }
    if (!is_number(tags[i]) || (!shape.empty() && !is_same_shape(shape, own))) return {};
    shape = own.empty() ? shape : own;
  }
  const std::span<const Tag> given(tags, arguments.size());
  const Kernel* kernel =
      has_host ? function.operation->resolve(given, arguments) : function.operation->resolve(given);
  if (kernel != nullptr && has_host && arguments.size() == 2)
    kernel = as_square(function, arguments[1], kernel);
  if (kernel == nullptr || lamina::is_optional(*kernel, 0)) return {};

  NodeRef node = Node::make(Node::Kind::kMap, &function, Type::borrow(kernel->types.back()), shape);
  node->kernel = kernel;
  node->is_lasting = function.is_lasting;
  node->held_bytes = held_bytes + static_cast<float>(own_bytes);
  node->operands.make_room(kernel->input_count);
  for (size_t i = 0; i < kernel->input_count; ++i) {
    const lam_value& value = arguments[i];
    Operand& operand = node->operands[i];
    if (value.kind == LAM_VALUE_EXPR) {
      operand.node = NodeRef::borrow(static_cast<const Node*>(value.data));
    } else if (value.kind == LAM_VALUE_ARRAY) {
      operand.array = Array::borrow(array_of(value));
    } else {
      operand.scalar = host_scalar(value, lam_type_tag(kernel->types[i]));
    }
  }
  return node;
}

std::vector<NodeRef> defer_elementwise(const Request& request) {
  const lam_function& function = request.function();
  const Call& call = request.call();
  const bool has_user_kernels = function.user_kernels->size() > 0;
  if (!function.is_operation) {
    return has_user_kernels ? defer_user_kernel(request) : defer_special(request);
  }
  const Operation& operation = *function.operation;
  const std::span<const lam_value* const> values(call.values(), operation.input_count());
  const Kernel* kernel = operation.resolve(values);
  if (kernel == nullptr && has_user_kernels) return defer_user_kernel(request);
  if (call.values()[values.size()]->kind != LAM_VALUE_NONE) {
    kernel = operation.resolve(values, read_number_tag(call));
  }
  if (kernel != nullptr && values.size() == 2) kernel = as_square(function, *values[1], kernel);
  Choice choice;
  while (kernel != nullptr && choice.size() < kernel->input_count) {
    choice.push_back(static_cast<int>(choice.size()));
  }
  return defer_kernel(request, kernel, choice);
}

}  // namespace lamina::fuse

#include "fuse/build.hpp"

#include <algorithm>
#include <unordered_set>

#include "engine/arrays.hpp"
#include "fuse/evaluate.hpp"
#include "fuse/rules.hpp"
#include "lamina/support/fork.hpp"
#include "lamina/support/guard.hpp"

namespace lamina::fuse {
namespace {

Node* node_in(const lam_value& value) {
  if (value.kind != LAM_VALUE_EXPR) return nullptr;
  return const_cast<Node*>(required_handle(static_cast<const Node*>(value.data), "expression"));
}

/// Evaluates the operands, and calls the function.
std::vector<NodeRef> run_boundary(const lam_function& function, std::span<const lam_value> given,
                                  std::span<const lam_named> given_named, int64_t capacity,
                                  int64_t& needed) {
  SmallVector<lam_value, 4> arguments(given);
  SmallVector<lam_named, 2> named(given_named);
  SmallVector<lam_value*, 6> values;
  for (lam_value& value : arguments) values.push_back(&value);
  for (lam_named& argument : named) values.push_back(&argument.value);
  SmallVector<Node*, 4> operands;
  for (const lam_value* value : values) {
    if (Node* const node = node_in(*value)) operands.push_back(node);
  }
  evaluate(operands);
  for (lam_value* value : values) {
    if (const Node* const node = node_in(*value))
      *value = {LAM_VALUE_ARRAY, node->value(), 0, 0, 0, 0};
  }

  SmallVector<lam_array*, 4> handles(
      std::min<int64_t>(capacity, std::max<int64_t>(function.output_count, 4)));
  std::vector<Array> arrays;
  for (;;) {
    arrays.reserve(handles.size());
    lam_error* const error =
        lam_function_call(&function, arguments.data(), std::ssize(arguments), named.data(),
                          std::ssize(named), handles.data(), std::ssize(handles), &needed);
    if (needed <= std::ssize(handles) || needed > capacity) {
      check(error);
      break;
    }
    lam_error_release(error);
    handles.resize(needed);
  }
  for (int64_t i = 0; i < needed; ++i) arrays.push_back(Array::adopt(handles[i]));

  std::vector<NodeRef> results;
  if (function.family == "views") {
    const Provenance provenance = operands.empty() ? Provenance() : operands[0]->provenance();
    for (Array& array : arrays) results.push_back(Node::of(std::move(array), provenance));
    return results;
  }
  const auto record = std::make_shared<Record>();
  record->is_boundary = true;
  record->closing = &function;
  for (const Node* operand : operands) record->add_input(operand->provenance());
  for (const lam_named& argument : named) {
    const bool is_out = std::string_view(argument.name, argument.name_size) == "out";
    if (is_out && argument.value.kind != LAM_VALUE_NONE) record->writes_target = true;
  }
  for (const Array& array : arrays) record->add_output(array);
  for (Array& array : arrays)
    results.push_back(Node::of(std::move(array), {record, results.size()}));
  return results;
}

[[noreturn]] void fail_in(const lam_function& function, const Error& error) {
  throw Error(error.kind(), fmt::format("{}: {}", function.name, error.what()), error.code(),
              error.offset());
}

/// A loop that adds a new array to a sum each time must not keep them all alive.
void evaluate_if_heavy(const NodeRef& node) {
  constexpr float kAlwaysLight = 256e6F;
  constexpr int64_t kBytesForElement = 256;
  if (node->held_bytes <= kAlwaysLight || node->kind != Node::Kind::kMap) return;
  const float limit = std::max(kAlwaysLight, size_in_bytes(node->shape, kBytesForElement));
  if (node->held_bytes <= limit) return;
  {
    Node* const root = node.get();
    const PendingNodes pending({&root, 1});
    std::unordered_set<const lam_array*> seen;
    node->held_bytes = 0;
    for (const Node* below : pending.nodes()) {
      for (const Operand& operand : below->operands) {
        if (operand.value() == nullptr || !seen.insert(operand.value()).second) continue;
        node->held_bytes += size_in_bytes(operand.shape(), lam_type_itemsize(operand.dtype()));
      }
    }
    if (node->held_bytes <= limit && pending.nodes().size() < kStretch) return;
  }
  evaluate(node);
}

/// No nodes if the call is a boundary.
std::vector<NodeRef> try_to_defer(const Request& request) {
  std::vector<NodeRef> results = defer_elementwise(request);
  const bool is_elementwise = !results.empty();
  if (!is_elementwise && request.function().user_kernels->size() == 0) {
    if (NodeRef result = defer_other(request)) results.push_back(std::move(result));
  }
  const lam_value& out = request.out();
  if (results.size() == 1 && out.kind == LAM_VALUE_NONE) evaluate_if_heavy(results[0]);
  if (results.empty() || out.kind == LAM_VALUE_NONE) return results;
  if (results.size() != 1 || arrays_of(out).size() != 1) return {};
  // Only element-wise functions broadcast into `out`, and a generator may take its dtype from it.
  const Array target = Array::borrow(arrays_of(out)[0]);
  const Node& result = *results[0];
  if (is_elementwise && !is_strided(target)) return {};  // assignment does not stretch over lists
  if (!is_elementwise && (result.kind == Node::Kind::kGenerated || result.is_ragged() ||
                          Ints(target.shape()) != result.shape)) {
    return {};
  }
  return {store(results[0], target)};
}

}  // namespace

Array stand_in(const lam_type* dtype, size_t ndim) {
  using Table = std::array<std::array<Array, 2>, kTagLimit>;
  static constinit Lazy<Table> made;
  const Table& numbers = made.get([] {
    auto table = std::make_unique<Table>();
    for (const Tag tag : kPromotionOrder) {
      (*table)[tag] = {Array::empty(Type::primitive(tag)),
                       Array::empty(Type::primitive(tag, LAM_TYPE_OPTIONAL))};
    }
    return table;
  });
  if (const Tag tag = lam_type_tag(dtype); ndim == 0 && is_number(tag)) {
    return numbers[tag][(lam_type_flags(dtype) & LAM_TYPE_OPTIONAL) != 0 ? 1 : 0];
  }
  const Ints ones(ndim, 1);
  return Array::empty(Type::borrow(dtype), std::span(ones));
}

Request::Request(const lam_function& function, std::span<const lam_value> arguments,
                 std::span<const lam_named> named)
    : arguments_(arguments), named_(named), call_(match(function, arguments_, named_)) {}

Call Request::match(const lam_function& function, std::span<const lam_value> arguments,
                    std::span<const lam_named> named) {
  const auto replace = [&](lam_value& value) {
    Node* const node = node_in(value);
    nodes_.push_back(node);
    if (node == nullptr) return;
    const lam_array* array = node->value();
    if (array == nullptr) {
      Array model = stand_in(node->dtype.get());
      array = model.get();
      // Those of numbers live for ever.
      if (!is_number(node->dtype.tag())) stand_ins_.push_back(std::move(model));
    }
    value = {LAM_VALUE_ARRAY, array, 0, 0, 0, 0};
  };
  for (lam_value& value : arguments_) replace(value);
  for (lam_named& argument : named_) {
    // What is written to must exist.
    Node* const node = node_in(argument.value);
    if (node != nullptr && required_text(argument.name, argument.name_size, "name") == "out") {
      evaluate({&node, 1});
    }
    replace(argument.value);
  }
  return {function, arguments, named, 1};
}

Node* Request::node(size_t parameter) const {
  const lam_value* const value = call_.values()[parameter];
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const size_t count = arguments_.size();
    if (value == (i < count ? &arguments_[i] : &named_[i - count].value)) return nodes_[i];
  }
  return nullptr;
}

Operand Request::operand(size_t parameter) const {
  if (const Node* const given = node(parameter)) return {NodeRef::borrow(given)};
  return {{}, Array::borrow(array_of(*call_.values()[parameter]))};
}

bool Request::is_known_from(size_t parameter) const {
  for (size_t i = parameter; i < function().parameters.size(); ++i) {
    const lam_value& value = *call_.values()[i];
    if (value.kind != LAM_VALUE_ARRAY) continue;
    // Its value may have come since the stand-in was chosen.
    if (const Node* const given = node(i); given != nullptr && given->value() != value.data) {
      return false;
    }
  }
  return true;
}

const lam_value& Request::out() const {
  static constexpr lam_value kNone{};
  for (size_t i = function().parameters.size(); i-- > 0;) {
    if ((function().parameters[i].flags & LAM_PARAMETER_OUTPUT) != 0) return *call_.values()[i];
  }
  return kNone;
}

std::vector<NodeRef> build_call(const lam_function& function, std::span<const lam_value> arguments,
                                std::span<const lam_named> named, int64_t capacity,
                                int64_t& needed) {
  if (function.output_count > 0 && function.output_count <= capacity) {
    try {
      std::vector<NodeRef> results = try_to_defer(Request(function, arguments, named));
      needed = std::ssize(results);
      if (!results.empty()) return results;
    } catch (const NodeError&) {
      throw;
    } catch (const Error& error) {
      fail_in(function, error);
    }
  }
  return run_boundary(function, arguments, named, capacity, needed);
}

NodeRef build_plain_call(const lam_function& function, std::span<const lam_value> arguments) {
  NodeRef node;
  try {
    node = defer_plain(function, arguments);
  } catch (const Error& error) {
    fail_in(function, error);
  }
  if (node) evaluate_if_heavy(node);
  return node;
}

NodeRef build_index(const NodeRef& base, std::span<const lam_key> key) {
  const auto is_name = [](const lam_key& item) { return item.kind == LAM_KEY_NAME; };
  const auto take = [](const Array& array, std::span<const lam_key> items) {
    return Array::from(lam_array_index, array.get(), items.data(), std::ssize(items));
  };
  if (base->value() == nullptr && std::none_of(key.begin(), key.end(), is_name)) {
    const auto later = [take, items = std::vector(key.begin(), key.end())](const Array& array) {
      return take(array, items);
    };
    if (NodeRef view = defer_view({base}, later)) return view;
  }
  Array view = take(evaluate(base), key);
  return Node::of(std::move(view), base->provenance());
}

}  // namespace lamina::fuse

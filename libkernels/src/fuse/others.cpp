// Calls of views, conversions, fills, generators and reductions as nodes.
#include <algorithm>

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "fuse/build.hpp"
#include "fuse/evaluate.hpp"
#include "fuse/rules.hpp"
#include "fuse/saved_call.hpp"
#include "lamina/support/checked.hpp"
#include "reduce/computed.hpp"

namespace lamina::fuse {
namespace {

using Kind = Node::Kind;

/// Whether all extents are known and none is 0, and an array of bytes could have them.
bool has_elements(std::span<const int64_t> shape) {
  return shape.size() <= LAM_MAX_DIMS &&
         std::all_of(shape.begin(), shape.end(), [](int64_t extent) { return extent > 0; });
}

bool is_native_number(const Type& dtype) {
  return is_number(dtype.tag()) && dtype.get() == number_type(dtype.tag(), dtype.optional());
}

/// Whether the first argument is an array of numbers, and the others are not pending.
bool has_numbers(const Request& request) {
  const lam_value& x = *request.call().values()[0];
  return x.kind == LAM_VALUE_ARRAY && is_number(lam_type_tag(lam_array_dtype(array_of(x)))) &&
         request.is_known_from(1);
}

bool has_pending_numbers(const Request& request) {
  return has_numbers(request) && request.node(0) != nullptr && request.node(0)->value() == nullptr;
}

/// Whether a pass can read the operand as it is.
bool is_readable(const Operand& operand) {
  const lam_array* const array = operand.value();
  return array == nullptr || (lam_array_strides(array) != nullptr && has_elements(operand.shape()));
}

/// A node with the operand's elements, broadcast to a shape and converted.
NodeRef copy_of(const Request& request, Operand operand, Type dtype, Ints shape) {
  NodeRef node = Node::make(Kind::kMap, &request.function(), std::move(dtype), shape);
  node->set_operands({std::move(operand)});
  return node;
}

NodeRef view(const Request& request) {
  if (!has_pending_numbers(request)) return {};
  const auto saved = std::make_shared<SavedCall>(request.call());
  return defer_view(request.operand(0), [saved](const Array& array) { return (*saved)(array); });
}

NodeRef reshape(const Request& request) {
  const Call& call = request.call();
  const bool may_copy =
      !call.is_none("copy") || (!call.is_none("order") && call.text("order") != "C");
  return may_copy ? NodeRef() : view(request);
}

/// A copy of a view that has a stretched dimension before each of its own.
NodeRef tile(const Request& request) {
  if (!has_numbers(request)) return {};
  const Operand x = request.operand(0);
  Ints counts = request.call().ints("repetitions");
  Ints own(x.shape());
  while (counts.size() < own.size()) counts.insert_at(0, 1);
  while (own.size() < counts.size()) own.insert_at(0, 1);
  Ints spaced;
  Ints pairs;
  Ints shape;
  for (size_t dim = 0; dim < own.size(); ++dim) {
    spaced.append(std::array<int64_t, 2>{1, own[dim]});
    pairs.append(std::array{counts[dim], own[dim]});
    shape.push_back(checked_mul(counts[dim], own[dim]));
  }
  const Type dtype = Type::borrow(x.dtype());
  if (!has_elements(pairs) || !is_readable(x) || !is_native_number(dtype)) return {};
  NodeRef node = defer_view(x, [spaced, pairs](const Array& array) {
    return array.reshape(std::span(spaced)).broadcast(std::span(pairs));
  });
  if (!node) return {};
  node = defer_view({node}, [extents = std::as_const(shape)](const Array& array) {
    return array.reshape(std::span(extents), LAM_RESHAPE_MAY_COPY);
  });
  return node ? copy_of(request, {node}, dtype, shape) : NodeRef();
}

NodeRef astype(const Request& request) {
  const Call& call = request.call();
  if (!has_numbers(request) || call.flag("checked") || !call.flag("copy")) return {};
  const Operand x = request.operand(0);
  const Type dtype = read_dtype(call);
  const bool optional = Type::borrow(x.dtype()).optional();
  if (!is_readable(x) || !is_native_number(dtype) || (dtype.optional() && !optional)) return {};
  return copy_of(request, x, dtype.with_optional(optional), Ints(x.shape()));
}

NodeRef copy(const Request& request) {
  if (!has_pending_numbers(request) || request.call().text("order") != "C") return {};
  const Node& x = *request.node(0);
  return copy_of(request, request.operand(0), x.dtype, x.shape);
}

/// The function makes one element, which is then stretched.
NodeRef fill(const Request& request, const Ints& shape, const Array& first) {
  const Call& call = request.call();
  const bool has_value = request.function().name.starts_with("full");
  if (!has_elements(shape) || (has_value && call.value("fill_value").kind == LAM_VALUE_ARRAY)) {
    return {};
  }
  const Array element = SavedCall(call)(first);
  if (!is_native_number(element.dtype()) || element.device() != processor_of(element)) return {};
  return copy_of(request, {{}, element}, element.dtype(), shape);
}

NodeRef fill_shape(const Request& request) {
  if (!request.is_known_from(0) || request.out().kind != LAM_VALUE_NONE) return {};
  const Array no_extents = new_array(number_type(LAM_TAG_INT64), {int64_t{0}});
  return fill(request, request.call().ints("shape"), no_extents);
}

NodeRef fill_like(const Request& request) {
  if (!has_numbers(request)) return {};
  const Operand x = request.operand(0);
  if (!is_readable(x) || !is_native_number(Type::borrow(x.dtype()))) return {};
  return fill(request, Ints(x.shape()), stand_in(x.dtype()).to_device(x.device().processor()));
}

template <Generator (*Read)(const Call&)>
NodeRef generated(const Request& request) {
  if (!request.is_known_from(0) || request.out().kind != LAM_VALUE_NONE) return {};
  auto generator = std::make_shared<const Generator>(Read(request.call()));
  const Type& dtype = generator->dtype;
  if (!has_elements(generator->shape) || !is_native_number(dtype) || dtype.optional()) return {};
  if (generator->device != generator->device.processor()) return {};  // pinned or managed
  NodeRef node = Node::make(Kind::kGenerated, &request.function(), dtype, generator->shape);
  node->device = generator->device;
  node->generator = std::move(generator);
  return node;
}

NodeRef reduction(const Request& request) {
  if (!has_pending_numbers(request)) return {};
  const Call& call = request.call();
  const Node& x = *request.node(0);
  auto saved = std::make_shared<const SavedCall>(call);
  const Array sample = (*saved)(stand_in(x.dtype.get(), x.shape.size()));
  const AxisSet axes = read_axes(call, "axis", static_cast<int32_t>(x.shape.size()));
  Ints shape;
  for (size_t dim = 0; dim < axes.size(); ++dim) {
    if (!axes[dim] || call.flag("keepdims")) shape.push_back(axes[dim] ? 1 : x.shape[dim]);
  }
  NodeRef node = Node::make(Kind::kReduction, &request.function(), sample.dtype(), shape);
  node->reduction = std::move(saved);
  node->set_operands({request.operand(0)});
  if (!x.is_ragged()) return node;
  // The lists have a say in the result's type and shape, which only running it shows.
  Array result = evaluate(node);
  return Node::of(std::move(result), node->provenance());
}

struct Rule {
  std::string_view name;
  NodeRef (*defer)(const Request&);
};

constexpr Rule kRules[] = {
    {"reshape", reshape},
    {"permute_dims", view},
    {"transpose", view},
    {"matrix_transpose", view},
    {"moveaxis", view},
    {"expand_dims", view},
    {"squeeze", view},
    {"flip", view},
    {"broadcast_to", view},
    {"tile", tile},
    {"astype", astype},
    {"copy", copy},
    {"zeros", fill_shape},
    {"ones", fill_shape},
    {"full", fill_shape},
    {"zeros_like", fill_like},
    {"ones_like", fill_like},
    {"full_like", fill_like},
    {"arange", generated<arange_generator>},
    {"linspace", generated<linspace_generator>},
    {"random_uniform", generated<random_uniform_generator>},
    {"random_normal", generated<random_normal_generator>},
    {"random_integers", generated<random_integers_generator>},
};

}  // namespace

NodeRef defer_view(Operand base, std::function<Array(const Array&)> take) {
  const std::span<const int64_t> shape = base.shape();
  const Type dtype = Type::borrow(base.dtype());
  if (!has_elements(shape) || !is_number(dtype.tag())) return {};
  // The view is taken of bytes that do not exist, whose offsets are the positions.
  static constexpr std::byte kNowhere{};
  const Block nowhere = Block::wrap(&kNowhere, element_count(shape));
  Array probe;
  try {
    probe = take(Array::wrap(Type::primitive(LAM_TAG_UINT8), shape, {nowhere.get(), 0, nullptr}));
  } catch (const Error&) {
    return {};
  }
  lam_place place{};
  if (lam_array_places(probe.get(), &place, nullptr) == 0 || !has_elements(probe.shape()))
    return {};
  NodeRef node = Node::make(Kind::kView, nullptr, dtype, probe.shape());
  node->reindexing = std::make_shared<Reindexing>(
      Reindexing{Ints(shape), place.offset, Ints(probe.strides()), std::move(take)});
  node->set_operands({std::move(base)});
  return node;
}

NodeRef defer_other(const Request& request) {
  const lam_function& function = request.function();
  if (takes_computed(function)) return reduction(request);
  for (const Rule& rule : kRules) {
    if (rule.name == function.name) return rule.defer(request);
  }
  return {};
}

}  // namespace lamina::fuse

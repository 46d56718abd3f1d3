#include "kernels/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "lamina/builder.hpp"
#include "lamina/parts.hpp"
#include "lamina/reader.hpp"

namespace lamina::test {
namespace {

void read_into(Reader& reader, std::vector<Node>& nodes) {
  const lam_event& event = reader.next();
  if (event.kind == LAM_EVENT_LIST) {
    Node list{Node::kList, 0, {}};
    for (const int64_t count = event.count; std::ssize(list.items) < count;) {
      read_into(reader, list.items);
    }
    nodes.push_back(std::move(list));
    return;
  }
  if (event.kind == LAM_EVENT_MISSING) {
    nodes.emplace_back();
    return;
  }
  for (int64_t i = 0; i < event.count; ++i) {
    Node& node = nodes.emplace_back();
    if (event.present != nullptr && event.present[i] == 0) continue;
    node.kind = Node::kNumber;
    switch (event.kind) {
      case LAM_EVENT_BOOLS: node.number = static_cast<const uint8_t*>(event.data)[i]; break;
      case LAM_EVENT_FLOATS: node.number = static_cast<const double*>(event.data)[i]; break;
      default: node.number = static_cast<double>(static_cast<const int64_t*>(event.data)[i]);
    }
  }
}

void record(Builder& builder, const Node& node) {
  if (node.kind == Node::kMissing) {
    builder.add(std::nullopt);
  } else if (node.kind == Node::kNumber) {
    builder.add(static_cast<int64_t>(node.number));
  } else {
    builder.begin_list();
    for (const Node& item : node.items) record(builder, item);
    builder.end();
  }
}

Array build(const Model& model, const std::string& dtype) {
  std::string type;
  for (const int64_t dim : model.dims) {
    type += dim == kVar ? "var * " : dim == kOptionalVar ? "?var * " : std::to_string(dim) + " * ";
  }
  Builder builder;
  record(builder, model.root);
  return builder.finish(Type(type + (model.optional ? "?" : "") + dtype));
}

struct Side {
  const Dims& dims;  // padded with ones
  size_t lacking;
  const Node& node;
};

Node broadcast(const Side& left, const Side& right, size_t dim, const Binary& function) {
  if (dim == left.dims.size()) return function(left.node, right.node);
  size_t length = 1;
  for (const Side* side : {&left, &right}) {
    if (dim < side->lacking) continue;
    if (side->node.kind == Node::kMissing) return {};
    if (side->dims[dim] != 1) length = side->node.items.size();
  }
  Node result{Node::kList, 0, {}};
  for (size_t i = 0; i < length; ++i) {
    const auto item = [&](const Side& side) -> Side {
      if (dim < side.lacking) return side;
      return {side.dims, side.lacking, side.node.items.at(side.dims[dim] == 1 ? 0 : i)};
    };
    result.items.push_back(broadcast(item(left), item(right), dim + 1, function));
  }
  return result;
}

/// Merges the nodes that go into one node of the result.
Node merge(const std::vector<const Node*>& nodes, const Dims& dims, const ReductionModel& how,
           size_t dim, bool spoiled) {
  const bool under_reduced = std::count(how.axes.begin(), how.axes.begin() + dim, true) > 0;
  std::vector<const Node*> present;
  for (const Node* node : nodes) {
    if (node->kind != Node::kMissing) {
      present.push_back(node);
    } else if (!how.skip_missing || (!under_reduced && dim < dims.size())) {
      spoiled = true;
    }
  }
  if (dim == dims.size()) {
    std::vector<double> numbers;
    for (const Node* node : present) numbers.push_back(node->number);
    return spoiled ? Node{} : how.fold(numbers);
  }
  if (how.axes[dim]) {
    std::vector<const Node*> items;
    for (const Node* node : present) {
      for (const Node& item : node->items) items.push_back(&item);
    }
    const Node merged = merge(items, dims, how, dim + 1, spoiled);
    return how.keepdims ? Node{Node::kList, 0, {merged}} : merged;
  }
  if (spoiled && dims[dim] < 0) return {};
  int64_t length = std::max<int64_t>(dims[dim], 0);
  for (const Node* node : present) length = std::max<int64_t>(length, std::ssize(node->items));
  Node result{Node::kList, 0, {}};
  for (int64_t i = 0; i < length; ++i) {
    std::vector<const Node*> items;
    for (const Node* node : present) {
      if (i < std::ssize(node->items)) items.push_back(&node->items[i]);
    }
    result.items.push_back(merge(items, dims, how, dim + 1, spoiled));
  }
  return result;
}

}  // namespace

std::string Node::str() const {
  if (kind == kMissing) return "null";
  if (kind == kNumber)
    return std::isnan(number) ? "nan" : std::to_string(std::llround(number * 64));
  std::string text = "[";
  for (const Node& item : items) text.append(item.str()) += ",";
  return text + "]";
}

Node read_node(const Array& array) {
  Reader reader(array);
  std::vector<Node> nodes;
  read_into(reader, nodes);
  return nodes.at(0);
}

Dims Generator::dims(bool ragged) {
  Dims dims(ragged ? 2 + below(3) : below(5));
  for (int64_t& dim : dims) dim = one_in(20) ? 0 : 1 + below(4);
  longest_ = 4;
  if (!dims.empty() && one_in(4)) dims[below(std::ssize(dims))] = 20 + below(1200 / dims.size());
  if (ragged) {
    for (size_t i = 1; i < dims.size(); ++i) {
      if (one_in(3)) dims[i] = one_in(3) ? kOptionalVar : kVar;
    }
    dims[1 + below(std::ssize(dims) - 1)] = one_in(3) ? kOptionalVar : kVar;
    if (dims.size() == 2 && dims[0] < 5 && one_in(3)) longest_ = 2500;
  }
  return dims;
}

Node Generator::node(const Model& model, size_t dim, const Node* like) {
  if (dim == model.dims.size()) {
    if (model.optional && one_in(4)) return {};
    return {Node::kNumber, static_cast<double>(below(10)), {}};
  }
  const int64_t extent = model.dims[dim];
  if (extent == kOptionalVar && one_in(5)) return {};
  const bool follows = like != nullptr && like->kind == Node::kList;
  const int64_t length = extent >= 0 ? extent : follows ? std::ssize(like->items) : below(longest_);
  Node list{Node::kList, 0, {}};
  for (int64_t i = 0; i < length; ++i) {
    const bool has_item = follows && i < std::ssize(like->items);
    list.items.push_back(node(model, dim + 1, has_item ? &like->items[i] : nullptr));
  }
  return list;
}

Model Generator::model(const Dims& dims, bool optional) {
  Model model{dims, optional, {}};
  model.root = node(model, 0, nullptr);
  return model;
}

Model Generator::partner(const Model& other) {
  Model model{other.dims, one_in(2), {}};
  // Under a stretched dimension, the other's lists have no one length to agree with.
  bool stretched = one_in(3);
  const int64_t lacking = stretched ? below(std::ssize(other.dims) + 1) : 0;
  model.dims.erase(model.dims.begin(), model.dims.begin() + lacking);
  for (int64_t& dim : model.dims) {
    if (one_in(4) || (stretched && dim < 0)) {
      dim = 1;
      stretched = true;
    } else if (dim < 0) {
      dim = one_in(3) ? kOptionalVar : kVar;
    }
  }
  model.root = node(model, 0, lacking == 0 ? &other.root : nullptr);
  return model;
}

/// Random strides that keep elements apart. Returns the size that they need.
int64_t Generator::scatter(const Dims& dims, int64_t unit, std::vector<int64_t>& strides,
                           int64_t& offset) {
  std::vector<size_t> order(dims.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (one_in(2)) std::shuffle(order.begin(), order.end(), random_);
  strides.resize(dims.size());
  int64_t size = unit;
  for (const size_t dim : order) {
    if (one_in(5)) size = one_in(2) ? 2 * size : size + 1;
    strides[dim] = one_in(5) ? -size : size;
    if (strides[dim] < 0) offset += size * std::max<int64_t>(dims[dim] - 1, 0);
    size *= std::max<int64_t>(dims[dim], 1);
  }
  return size;
}

Array Generator::rectangular(const Model& model, const std::string& dtype) {
  const Type type((one_in(6) && Type(dtype).itemsize() > 1 ? ">" : "") + dtype);
  const auto place_for = [&](int64_t unit, int64_t offset, std::vector<int64_t>& strides,
                             Block& block) {
    block = Block::allocate(scatter(model.dims, unit, strides, offset) + 64);
    std::memset(block.data(), 0x5B, block.size());
    return lam_place{block.get(), offset, strides.data()};
  };
  std::vector<int64_t> strides;
  Block block;
  Array result = Array::wrap(type, std::span(model.dims),
                             place_for(type.itemsize(), one_in(4) ? below(16) : 0, strides, block));
  if (model.optional) {
    const lam_place bits = place_for(1, one_in(2) ? below(20) : 0, strides, block);
    result = Array::from(lam_array_with_validity, result.get(), &bits);
  }
  result.assign(build(model, dtype));
  return result;
}

Array Generator::array(const Model& model, const std::string& dtype) {
  if (one_in(4)) return build(model, dtype);
  if (std::none_of(model.dims.begin(), model.dims.end(), [](int64_t dim) { return dim < 0; })) {
    return rectangular(model, dtype);
  }
  // A slice of a longer array, and sometimes a reversed one.
  Model longer = model;
  std::vector<Node>& rows = longer.root.items;
  const bool reversed = one_in(3);
  if (reversed) std::reverse(rows.begin(), rows.end());
  const int64_t before = below(4);
  for (int64_t i = 0; i < before; ++i) rows.insert(rows.begin(), node(model, 1, nullptr));
  rows.push_back(node(model, 1, nullptr));
  longer.dims[0] = std::ssize(rows);
  const Array part = build(longer, dtype)[Slice{before, -1}];
  return reversed ? part.flip({0}) : part;
}

Node broadcast(const Model& left, const Model& right, const Binary& function) {
  const size_t ndim = std::max(left.dims.size(), right.dims.size());
  Dims padded[2] = {left.dims, right.dims};
  for (Dims& dims : padded) dims.insert(dims.begin(), ndim - dims.size(), 1);
  return broadcast({padded[0], ndim - left.dims.size(), left.root},
                   {padded[1], ndim - right.dims.size(), right.root}, 0, function);
}

Node reduce(const Model& model, const ReductionModel& how) {
  return merge({&model.root}, model.dims, how, 0, false);
}

}  // namespace lamina::test

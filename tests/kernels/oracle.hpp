// Arrays as plain nested vectors, with the simplest broadcasting and reductions on them.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "lamina/array.hpp"

namespace lamina::test {

struct Node {
  enum Kind { kMissing, kNumber, kList } kind = kMissing;
  double number = 0;
  std::vector<Node> items;

  std::string str() const;
};

enum : int64_t { kVar = -1, kOptionalVar = -2 };
/// Extents, kVar or kOptionalVar.
using Dims = std::vector<int64_t>;

struct Model {
  Dims dims;
  bool optional = false;
  Node root;
};

Node read_node(const Array& array);

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  bool one_in(int64_t count) { return below(count) == 0; }

  /// At most one dimension is long, so that it crosses tiles while the whole stays small.
  Dims dims(bool ragged);
  /// Small integers, which every number type adds exactly.
  Model model(const Dims& dims, bool optional);
  /// One that broadcasts with `other`: it may lack or stretch dimensions, and miss other lists.
  Model partner(const Model& other);
  /// The values in a random layout: strided, reversed, transposed, unaligned or byte-swapped, with
  /// offsets into its bits and lists.
  Array array(const Model& model, const std::string& dtype);

 private:
  Node node(const Model& model, size_t dim, const Node* like);
  Array rectangular(const Model& model, const std::string& dtype);
  int64_t scatter(const Dims& dims, int64_t unit, std::vector<int64_t>& strides, int64_t& offset);

  std::mt19937_64 random_;
  int64_t longest_ = 4;
};

using Binary = std::function<Node(const Node&, const Node&)>;

Node broadcast(const Model& left, const Model& right, const Binary& function);

struct ReductionModel {
  std::vector<bool> axes;
  bool keepdims;
  bool skip_missing;
  std::function<Node(const std::vector<double>&)> fold;
};

Node reduce(const Model& model, const ReductionModel& how);

}  // namespace lamina::test

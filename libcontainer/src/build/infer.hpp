// Inferring the type of recorded values.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "build/form.hpp"

namespace lamina::core {

/// What all the values that were seen at one place have in common.
class Inference {
 public:
  explicit Inference(bool lenient) : lenient_(lenient) {}

  /// Takes the next value. Throws if no type holds it together with the earlier ones.
  void add(Head& head);
  /// Ragged dimensions come without offsets. `absent` says that the place also has missing values.
  /// The lists of a union's member are `var`, so that they can be missing where it is not active.
  Type type(bool absent = false, bool in_union = false) const;
  /// How many leaves `count` values of that type have, the missing ones included.
  double leaf_count(double count) const;
  /// The bytes of the longest text.
  int64_t longest() const { return longest_; }

 private:
  enum class Shape : uint8_t { kUnknown, kLeaf, kList, kUnion };

  /// What decides which type holds all the numbers.
  struct Numbers {
    Op widest = Op::kInt;
    bool negative = false;
    bool past_int64 = false;
    Scalar unroundable;  // an integer that float64 cannot hold, if there is one
  };

  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Positions = std::unordered_map<std::string, size_t, NameHash, std::equal_to<>>;

  /// Takes up to `limit` values, and returns how many.
  int64_t add_run(Head& head, int64_t limit);
  Inference& place_for(Head& head);
  int64_t add_numbers(Head& head, int64_t limit);
  void add_list(Head& head);
  void add_tuple(Head& head);
  void add_record(Head& head);
  void add_member(size_t position, Head& head);
  size_t field_position(std::string_view name, size_t expected);
  [[noreturn]] void fail_mixture(const Head& head) const;

  Type element_type(bool blank) const;
  Type number_type(bool blank) const;

  bool lenient_;
  Shape shape_ = Shape::kUnknown;
  Leaf leaf_ = Leaf::kUnknown;
  Form form_;  // only if lenient
  bool optional_ = false;
  /// As a member of a tuple or record, it has been a list with nothing but missing values.
  bool blank_ = false;
  bool ragged_ = false;
  int64_t extent_ = 0;
  int64_t items_ = 0;  // of all the lists
  int64_t longest_ = 0;
  int64_t count_ = 0;      // values that are not missing
  int64_t mentions_ = 0;   // as a field: the records that had it
  int64_t last_seen_ = 0;  // as a field: the last record that had it, counting from 1
  Numbers numbers_;
  std::vector<Inference> children_;
  std::vector<std::string> names_;
  std::unique_ptr<Positions> positions_;
};

/// The dimensions of the first `ndim` levels of lists in a value, over `item`. They are fixed if
/// the lists of each level have one length and none is missing, and otherwise all `var`.
Type infer_dimensions(Head head, int32_t ndim, const Type& item);

}  // namespace lamina::core

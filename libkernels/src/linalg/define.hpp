// Defining a function of vectors or matrices. Its body sees strided numbers that are all present;
// ragged batches, `out` and the place of an error are handled around it.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "linalg/batch.hpp"
#include "registry/table.hpp"

namespace lamina::linalg {

/// It allocates nothing, so a body cannot fail by returning what it has written to `out`.
class Results {
 public:
  Results(std::initializer_list<Array> arrays) {
    for (const Array& array : arrays) push_back(array);
  }
  void push_back(Array array) { arrays_.at(size_++) = std::move(array); }
  const Array& operator[](size_t position) const { return arrays_[position]; }
  Array* begin() { return arrays_.data(); }
  Array* end() { return begin() + size_; }

 private:
  std::array<Array, 4> arrays_;
  size_t size_ = 0;
};

struct Arguments {
  const Call& call;
  Array x;    // the first operand
  Array y;    // the second, or null
  Array out;  // or null; a body may write its result there and return it

  /// The type that the operands have together.
  Tag common() const { return y ? promote(tag_of(x), tag_of(y)) : tag_of(x); }
};

/// How much of an operand is one item. The dimensions above that may be ragged.
enum class Core : uint8_t {
  kAbsent,
  kScalar,
  kVector,
  kMatrix,  // or a vector, if it has only one dimension
  kRows,    // a matrix whose rows are independent, so that their number may be ragged too
  kWhole,
  kLifted,  // the body takes ragged arrays itself
};

struct MatrixFunction {
  const char* name;
  const char* description;
  std::vector<Parameter> parameters;  // the operands first; `out` is added if there is one result
  std::array<Core, 2> cores;
  Results (*body)(const Arguments&);
  /// With {0} for each type of `types`, {1} for its real type and {2} for its complex one.
  const char* signature;
  Tags types = kFloats | kComplex;
  int64_t output_count = 1;
  bool on_devices = false;
};

void define(Table& table, const char* family, MatrixFunction function);

/// The same for a function whose body takes arrays on a GPU too.
inline void define_portable(Table& table, const char* family, MatrixFunction function) {
  function.on_devices = true;
  define(table, family, std::move(function));
}

inline Parameter operand(const char* name) { return positional(name, kAcceptsArray); }

/// The type in which LAPACK works on these numbers.
constexpr Tag inexact_tag(Tag tag) {
  return sort_of(tag) > Sort::kIntegral ? working_tag(tag) : LAM_TAG_FLOAT64;
}

/// The type in which sums of products are taken. Integers wrap alike at any greater width, and a
/// sum of zeros and ones is never rounded to zero.
constexpr Tag product_tag(Tag tag) {
  if (tag == LAM_TAG_BOOL) return LAM_TAG_FLOAT32;
  return is_integer(tag) && size_of(tag) < 4 ? LAM_TAG_INT32 : working_tag(tag);
}

/// For a type that `product_tag` gives, the one with the same bits whose overflow is defined.
constexpr Tag wrapping_tag(Tag tag) {
  return is_signed(tag) ? tag - LAM_TAG_INT8 + LAM_TAG_UINT8 : tag;
}

/// Throws unless the array has so many dimensions.
void require_dimensions(const Array& x, int32_t count, const char* name);

/// The order of an array's matrices. Throws unless they are square.
int64_t square_order(const Array& x, const char* name);

/// Throws unless `x2` holds right-hand sides for the matrices of `x1`. Returns the number of
/// dimensions of one: 1 if that is all that it has, and otherwise 2.
int32_t require_right_sides(const Array& x1, const Array& x2);

/// An argument that must be one real number.
double real_argument(const Call& call, const char* name);

/// The position among these words of an argument that must be one of them.
size_t word_argument(const Call& call, const char* name, List<std::string_view> words);

/// A view with these axes last, in this order.
Array move_to_end(const Array& x, List<int32_t> axes);

/// Views with one more dimension: vectors as matrices of one column, and of one row.
inline Array as_columns(const Array& x) { return x(ellipsis, new_axis); }
inline Array as_rows(const Array& x) { return x(ellipsis, new_axis, Slice{}); }

Array identity(int64_t order, Tag tag, Device device);

/// The complex conjugate; a real array itself.
Array conjugated(const Array& x);

}  // namespace lamina::linalg

// Seeded random types for property tests. A seed gives the same types on every platform.
#pragma once

#include <cstdint>
#include <string>

#include "lamina/type.hpp"

namespace lamina::test {

/// What the types may hold besides numbers, fixed strings, tuples, records and fixed dimensions.
struct TypeFeatures {
  int depth = 3;           // of nested elements
  bool optional = true;    // `?`
  bool ragged = true;      // var and array dimensions
  bool pointers = true;    // string, bytes and ref
  bool nominal = true;     // categoricals, unions, constructors and the corpus's typedefs
  bool steps = true;       // steps, Fortran order, and offsets that start above 0
  bool attributes = true;  // align, pack, offset and size
  bool odd_names = true;   // names that need quotes
};

class RandomTypes {
 public:
  explicit RandomTypes(uint64_t seed, TypeFeatures features = {});

  /// Small enough to allocate. An outermost var has one list.
  Type concrete();
  /// Usually abstract: a pattern, a signature or a module.
  Type any();
  /// From 0 to `count` - 1.
  int64_t below(int64_t count);

 private:
  bool one_in(int64_t count) { return below(count) == 0; }
  Type run(int depth, int64_t dimensions, int64_t copies, bool under_array);
  Type fixed(const Type& item, int64_t extent);
  Type element(int depth);
  Type scalar();
  Type categorical();
  Type members(int32_t tag, int depth);
  Type pattern(int depth);
  std::string name(int64_t position);

  uint64_t state_;
  TypeFeatures features_;
  bool refs_ = true;  // false inside a union or an array dimension
};

}  // namespace lamina::test

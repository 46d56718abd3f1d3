// Seeded random arrays of any type, and random views of them, for property tests.
#pragma once

#include <cstdint>
#include <string>

#include "lamina/builder.hpp"

namespace lamina::test {

/// What types may hold beyond fixed dimensions, bool and the numbers that NumPy has.
enum Sorts : uint32_t {
  kOptional = 1 << 0,
  kVar = 1 << 1,
  kFlexible = 1 << 2,     // `array` dimensions
  kRareNumbers = 1 << 3,  // bfloat16, the 32-bit complex types, and big-endian numbers
  kText = 1 << 4,         // string and bytes
  kFixedText = 1 << 5,
  kCategoricals = 1 << 6,
  kStructs = 1 << 7,  // tuples and records, some packed or aligned, in either storage
  kUnions = 1 << 8,
  kWrappers = 1 << 9,  // refs, constructors and typedefs
  kAllSorts = (1 << 10) - 1
};

/// A seed gives the same arrays on every platform. They are small, and all their floats are finite.
class RandomArrays {
 public:
  explicit RandomArrays(uint64_t seed, uint32_t sorts = kAllSorts) : state_(seed), sorts_(sorts) {}

  /// A type that `array` can fill. Its var dimensions have no offsets.
  Type type();
  /// Values of that type, in a random order and storage.
  Array array(const Type& type);
  Array array() { return array(type()); }
  /// The result of up to three slices, indices, fields, transpositions, broadcasts and, with
  /// kOptional, masks that leave values hidden under missing ones.
  Array view(Array source);

  /// A number from 0 up to `bound`, which is left out.
  int64_t below(int64_t bound) {
    return static_cast<int64_t>(next() % static_cast<uint64_t>(bound));
  }

 private:
  /// What the types around a node rule out.
  struct Context {
    int depth = 0;
    bool concrete = false;
    bool no_refs = false;
  };

  uint64_t next();
  bool one_in(int64_t odds) { return below(odds) == 0; }
  bool may(uint32_t sort, int64_t odds) { return (sorts_ & sort) != 0 && one_in(odds); }

  std::string type_text(Context context);
  std::string element_text(Context context);
  std::string struct_text(Context context);
  std::string scalar_text();
  std::string text(int64_t most, bool ascii);
  void add_value(Builder& builder, const Type& type);
  void add_scalar(Builder& builder, const Type& type);
  Slice slice();
  Array step(const Array& source);

  uint64_t state_;
  uint32_t sorts_;
};

}  // namespace lamina::test

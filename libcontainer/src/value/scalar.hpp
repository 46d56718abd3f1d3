// Single values, and the rules for reading and storing them.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "lamina/parts.h"
#include "tree/cursor.hpp"

namespace lamina::core {

/// The widest form of each family of values.
enum class Sort : uint8_t { kMissing, kBool, kInt, kUint, kFloat, kComplex, kString, kBytes };

/// For a number or a bool.
Sort sort_of(int32_t tag);
/// The type in which values of a sort of number are held: bool, int64, uint64, float64, complex128.
const lam_type* wide_type(Sort sort);

struct Scalar {
  Sort sort = Sort::kMissing;
  alignas(8) std::array<std::byte, 16> number{};  // a value of the wide type
  std::string_view text;                          // borrowed
  bool is_big_int = false;  // a float that stands for an integer beyond 64 bits

  static Scalar of(Sort sort, const auto& value) {
    Scalar scalar{sort, {}, {}};
    store(scalar.number.data(), value);
    return scalar;
  }
  template <class T>
  T as() const {
    return load<T>(number.data());
  }
  bool is_number() const { return sort >= Sort::kBool && sort <= Sort::kComplex; }
};

/// The value for a message: `300`, `the text "abc"`.
std::string brief(const Scalar& value);

/// Reads the present scalar or categorical at the cursor. The level `NA` is missing. Text lies in
/// the array or in `scratch`.
Scalar load_scalar(const Cursor& cursor, const Spot& spot, std::string& scratch);

/// Where a value comes from. An array's numbers convert wherever they fit; a program's float is
/// never an integer, nor its complex number a float.
enum class Origin : uint8_t { kArray, kProgram };

/// Whether the numbers of a program that are of this sort may be stored as this tag.
bool accepts_number(int32_t tag, Sort sort);

/// Stores a value in a leaf of fixed size, or with a null `data` only checks that it could.
void store_scalar(const Node& leaf, const Scalar& value, Origin origin, std::byte* data);

/// The slot for a value of a `string` or `bytes` leaf whose slots are in `block`. Throws if it is
/// of another sort. A slot that is not stored must be dropped.
lam_slot make_slot(const Node& leaf, const Scalar& value, const lam_block& block);
void drop_slot(const Node& leaf, const lam_slot& slot, const lam_block& block) noexcept;
/// The text of the slot at `address`. Throws if it points outside its block.
std::string_view slot_text(const Node& leaf, const std::byte* address, const lam_block& block);

[[noreturn]] void fail_to_store(const std::string& value, const Type& type);

}  // namespace lamina::core

// Integers that a user gives as indices or counts.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "engine/numbers.hpp"
#include "engine/tiles.hpp"
#include "select/levels.hpp"
#include "select/picks.hpp"

namespace lamina {

/// The elements of an array of any integer type and shape, in order, as int64.
class Integers {
 public:
  /// Integers that stay on a GPU can only be made positions.
  enum Placement : uint8_t { kOnHost, kWhereTheyAre };

  /// `role` names them in errors. An array without values may have any number type, since that is
  /// how `[]` is inferred.
  Integers(const Array& array, std::string_view role, Placement placement = kOnHost);

  /// Null, or those that stay on a GPU, in one dimension.
  const Array& on_device() const { return on_device_; }
  /// The same integers on the host.
  Integers fetched() const;

  /// The array's dimensions.
  const std::vector<Level>& levels() const { return levels_; }
  int64_t count() const { return count_; }
  bool optional() const { return optional_; }
  bool present(int64_t i) const { return bits_ == nullptr || is_set(bits_, validity_.offset + i); }
  int64_t operator[](int64_t i) const {
    const std::byte* const at = data_ + i * stride_;
    if (tag_ == LAM_TAG_INT32) return load<int32_t>(at);
    return size_of(tag_) == 8 ? load<int64_t>(at) : narrow_at(at);
  }
  const Validity& validity() const { return validity_; }
  /// ", at [1][0] of the indices", or nothing if there are no dimensions.
  std::string place(int64_t i) const;

  /// Lists of these lengths, missing where they are. Throws if one is negative.
  Level as_lengths() const;
  /// As positions in a dimension of this extent, with gaps for the missing ones. They may be the
  /// user's own memory. Throws if one is out of range.
  Picks picks(int64_t extent) const;
  /// Integer i, which is present, as a position in a list of this length.
  int64_t position(int64_t i, int64_t length) const {
    const int64_t given = (*this)[i];
    const int64_t index = given + (given < 0 ? length : 0);
    if (index < 0 || index >= length) fail_range(i, length);
    return index;
  }

 private:
  template <class T>
  static T load(const std::byte* at) {
    T value;
    std::memcpy(&value, at, sizeof value);
    return value;
  }
  int64_t narrow_at(const std::byte* at) const;
  bool are_positions(int64_t extent) const;
  [[noreturn]] void fail_range(int64_t i, int64_t length) const;

  std::string_view role_;
  std::vector<Level> levels_;
  int64_t count_;
  bool optional_;
  Array on_device_;
  Array values_;
  Validity validity_;
  Tag tag_ = LAM_TAG_INT64;
  const std::byte* data_ = nullptr;
  int64_t stride_ = 0;
  const uint8_t* bits_ = nullptr;
};

}  // namespace lamina

// Items of any type that has an order, as columns of real numbers, text and categoricals.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "engine/arrays.hpp"
#include "engine/tiles.hpp"
#include "lamina/parts.hpp"

namespace lamina {

struct KeyColumn {
  Array values;      // strided, in one dimension
  std::string path;  // where it lies in an item, such as `["point"][0]`
};

/// The columns that order the items along the first dimension, the most significant first. Optional
/// records and tuples begin with a column of zeros that are missing where they are; with
/// `marks_all`, all of them do. Throws for unions and lists.
std::vector<KeyColumn> key_columns(const Array& items, bool marks_all = false);

/// Which elements of an array in one dimension are present.
class Presence {
 public:
  explicit Presence(const Array& values)
      : bits_(has_optional_dtype(values) ? validity(values) : Validity()),
        bitmap_(bits_.bitmap ? bits_.bitmap.data<uint8_t>() : nullptr) {}

  bool optional() const { return bitmap_ != nullptr; }
  const Validity& bits() const { return bits_; }
  bool operator()(int64_t i) const { return !optional() || is_set(bitmap_, bits_.offset + i); }
  int64_t count(int64_t start, int64_t length) const;

 private:
  Validity bits_;
  const uint8_t* bitmap_;
};

/// The bytes of a strided array as another type, missing where it is.
Array reinterpret(const Array& values, const Type& dtype);

/// Numbers in one dimension as a plain C array of a type, with any value for a missing one.
Array dense_numbers(const Array& values, Tag tag);

// ---- Text ----

constexpr bool is_unicode(Tag tag) {
  return tag == LAM_TAG_STRING || tag == LAM_TAG_FIXED_STRING || tag == LAM_TAG_CHAR;
}
constexpr bool is_binary(Tag tag) { return tag == LAM_TAG_BYTES || tag == LAM_TAG_FIXED_BYTES; }
constexpr bool is_text(Tag tag) { return is_unicode(tag) || is_binary(tag); }

/// Text of any type as `string` or `bytes`, whose bytes order as code points do.
Array as_slots(const Array& text);

/// A lam_slot as two words.
struct SlotWords {
  static constexpr int32_t kLongestInline = 12;

  uint64_t head;  // the size and the prefix
  uint64_t tail;

  int32_t size() const {
    int32_t bytes = 0;
    std::memcpy(&bytes, &head, sizeof bytes);
    return bytes;
  }
  bool is_inline() const { return size() <= kLongestInline; }
};

/// Finds the text of an array's slots. The array must outlive it.
class TextBlocks {
 public:
  explicit TextBlocks(const Array& slots);

  /// Short text lies in the slot itself.
  std::string_view operator()(const void* slot) const {
    lam_slot fields;
    std::memcpy(&fields, slot, sizeof fields);
    const char* const text = fields.size <= SlotWords::kLongestInline
                                 ? static_cast<const char*>(slot) + offsetof(lam_slot, prefix)
                                 : blocks_[fields.block] + fields.offset;
    return {text, static_cast<size_t>(fields.size)};
  }

 private:
  std::vector<const char*> blocks_;
};

/// A column of `string` or `bytes`. The slot of a missing value must not be followed.
struct Texts {
  explicit Texts(const Array& column)
      : blocks(column),
        present(column),
        data(data_of<std::byte>(column)),
        stride(column.strides()[0]) {}

  const void* slot(int64_t i) const { return data + i * stride; }
  std::string_view operator[](int64_t i) const { return blocks(slot(i)); }

  TextBlocks blocks;
  Presence present;
  const std::byte* data;
  int64_t stride;
};

// ---- Categoricals ----

/// Each element's position among its levels, as int64. The level NA is missing.
Array level_positions(const Array& categoricals);

/// Where text, numbers or categoricals are among the levels of `dtype`. What is not there gives -1,
/// or, if the positions are to be `ordered`, an error. So then do categoricals with other levels.
Array find_levels(const Array& values, const Type& dtype, bool ordered);

}  // namespace lamina

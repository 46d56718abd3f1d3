#include "select/elements.hpp"

#include "engine/arrays.hpp"
#include "engine/tiles.hpp"
#include "select/picks.hpp"

namespace lamina {

Array member_at(const Array& array, int64_t position) {
  return tag_of(array) == LAM_TAG_UNION ? member(array, position) : array[Key::field(position)];
}

Array from_members(const Type& dtype, std::span<const int64_t> shape, const Array& tags,
                   const std::function<Array(int64_t)>& member) {
  std::vector<Column> columns;
  columns.reserve(dtype.child_count());
  for (int64_t i = 0; i < dtype.child_count(); ++i) {
    columns.push_back({std::string(dtype.child_name(i)), member(i)});
  }
  if (tags) return union_of(tags, columns);
  return dtype.tag() == LAM_TAG_TUPLE ? tuple_of(shape, columns) : record_of(shape, columns);
}

void add_text_blocks(const Array& array, std::vector<const lam_block*>& blocks) {
  const int64_t count = lam_array_text_block_count(array.get());
  for (int64_t i = 0; i < count; ++i) blocks.push_back(lam_array_text_block(array.get(), i));
}

Array from_slots(const Type& dtype, std::span<const int64_t> shape, const Block& slots,
                 const Validity& bits, std::span<const lam_block* const> blocks) {
  const int64_t count = element_count(shape);
  if (bits.bitmap) {
    auto* slot = slots.data<lam_slot>();
    const auto* present = bits.bitmap.data<const uint8_t>();
    for_ranges(count, 1, [&](int64_t first, int64_t end) {
      for (int64_t i = first; i < end; ++i) {
        if (!is_set(present, bits.offset + i)) slot[i] = {};
      }
    });
  }
  const lam_place data{slots.get(), 0, nullptr};
  const lam_place marks{bits.bitmap.get(), bits.offset, nullptr};
  const Array flat =
      Array::from(lam_array_from_slots, dtype.get(), count, &data, bits.bitmap ? &marks : nullptr,
                  blocks.data(), std::ssize(blocks), LAM_SLOTS_TRUSTED);
  return shape.size() == 1 ? flat : flat.reshape(shape);
}

bool has_array_dim(const Type& type) {
  if (type.tag() == LAM_TAG_ARRAY_DIM) return true;
  if (type.concrete() && !type.is(LAM_TYPE_HAS_POINTERS)) return false;
  for (int64_t i = 0; i < type.child_count(); ++i) {
    if (has_array_dim(type.child(i))) return true;
  }
  return false;
}

}  // namespace lamina

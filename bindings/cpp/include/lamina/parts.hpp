// Taking arrays apart and putting them together in C++. lamina/parts.h documents the calls.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lamina/array.hpp"
#include "lamina/parts.h"

namespace lamina {

inline Array plain(const Array& array) {
  return Array::from(lam_array_plain, array.get(), nullptr);
}

/// A packed bitmap with a bit for each row. The block is null if rows are not optional.
struct Validity {
  Block bitmap;
  int64_t offset = 0;
};

inline Validity validity(const Array& array) {
  lam_block* bitmap = nullptr;
  int64_t offset = 0;
  check(lam_array_validity(array.get(), &bitmap, &offset));
  return {Block::adopt(bitmap), offset};
}

/// The array itself if there is no bitmap.
inline Array with_validity(const Array& array, const Validity& bits) {
  if (!bits.bitmap) return array;
  const lam_place place{bits.bitmap.get(), bits.offset, nullptr};
  return Array::from(lam_array_with_validity, array.get(), &place);
}

inline Array without_validity(const Array& array) {
  return Array::from(lam_array_without_validity, array.get());
}

struct Unnested {
  Array offsets;
  Array values;
};

inline Unnested unnest(const Array& array, uint32_t flags = 0) {
  lam_array* offsets = nullptr;
  lam_array* values = nullptr;
  check(lam_array_unnest(array.get(), flags, &offsets, &values));
  return {Array::adopt(offsets), Array::adopt(values)};
}

inline Array nest(const Array& offsets, const Array& values) {
  return Array::from(lam_array_nest, offsets.get(), values.get());
}

struct Column {
  std::string name;
  Array values;
};

namespace detail {

struct ColumnPointers {
  explicit ColumnPointers(List<Column> columns) {
    for (const Column& column : columns) {
      names.push_back(column.name.data());
      sizes.push_back(column.name.size());
      arrays.push_back(column.values.get());
    }
    names.push_back(nullptr);  // so that no columns still give a pointer, and thus a record
  }
  std::vector<const char*> names;
  std::vector<size_t> sizes;
  std::vector<const lam_array*> arrays;
};

}  // namespace detail

inline Array record_of(List<int64_t> shape, List<Column> columns) {
  const detail::ColumnPointers parts(columns);
  return Array::from(lam_array_from_columns, shape.count(), shape.data(), parts.arrays.data(),
                     parts.names.data(), parts.sizes.data(), std::ssize(columns));
}

/// The columns' names are ignored.
inline Array tuple_of(List<int64_t> shape, List<Column> columns) {
  const detail::ColumnPointers parts(columns);
  return Array::from(lam_array_from_columns, shape.count(), shape.data(), parts.arrays.data(),
                     nullptr, nullptr, std::ssize(columns));
}

inline Array union_of(const Array& tags, List<Column> members) {
  const detail::ColumnPointers parts(members);
  return Array::from(lam_array_from_members, tags.get(), parts.arrays.data(), parts.names.data(),
                     parts.sizes.data(), std::ssize(members));
}

inline Array tags(const Array& array) { return Array::from(lam_array_tags, array.get()); }

inline Array member(const Array& array, int64_t position) {
  return Array::from(lam_array_member, array.get(), position);
}

inline Array content(const Array& array) { return Array::from(lam_array_content, array.get()); }

inline Array from_content(const Array& array, const Type& dtype) {
  return Array::from(lam_array_from_content, array.get(), dtype.get());
}

}  // namespace lamina

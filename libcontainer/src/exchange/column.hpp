// Small steps that exchange and the binary files share. A *column* is an array whose outermost
// dimension is fixed; its rows are the items of that dimension alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "exchange/mask.hpp"
#include "lamina/parts.hpp"

namespace lamina::exchange {

/// Item `index` of memory that may be misaligned.
template <class T>
T load(const void* data, int64_t index = 0) noexcept {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(data) + index * int64_t{sizeof(T)}, sizeof(T));
  return value;
}

inline bool is_aligned(const void* data, int64_t align) noexcept {
  return (reinterpret_cast<uintptr_t>(data) & static_cast<uintptr_t>(align - 1)) == 0;
}

inline bool is_number(const Type& type) noexcept {
  return type.is(LAM_TYPE_SIGNED | LAM_TYPE_UNSIGNED | LAM_TYPE_FLOAT | LAM_TYPE_COMPLEX);
}

/// Whether it is a typedef, a constructor or a ref.
bool is_wrapper(const Type& type) noexcept;

/// `count * dtype`, lying in `block` without gaps from `offset` on.
Array column_in(const Block& block, const Type& dtype, int64_t count, int64_t offset = 0);
/// `count` int64 that will not change again, as lam_array_nest shares them.
Array frozen_offsets(const Block& block, int64_t count);

/// Whether the column's rows are fixed dimensions themselves.
bool has_fixed_rows(const Array& column) noexcept;
/// `n * k * T` as `nk * T`, and back.
Array merge_rows(const Array& column);
Array split_rows(const Array& column, int64_t rows, int64_t extent);

/// A column of unions whose members do not overlay each other, so that each holds a sound value in
/// every row. The column has no `?`; rows that are not `live` may change.
Array members_apart(const Array& unions, const Mask& live);

/// The column of int64 offsets, less the first of them. It is shared if that is 0 already.
Array from_zero(const Array& offsets);

/// A rectangular array without `?` on its dimensions and dtype, looking through typedefs,
/// constructors and refs. `consumer`, which errors name, has no ragged or missing values.
/// `shares` is cleared if the result is a copy.
Array without_gaps(const Array& array, std::string_view consumer, bool& shares);

}  // namespace lamina::exchange

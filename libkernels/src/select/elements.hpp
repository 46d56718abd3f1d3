// What gathering and concatenating share: elements taken apart and put together again.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lamina/parts.hpp"

namespace lamina {

/// A member of tuples, records or unions that are not optional.
Array member_at(const Array& array, int64_t position);

/// Tuples, records or unions with the names of `dtype`, stored as columns. Only unions have `tags`.
Array from_members(const Type& dtype, std::span<const int64_t> shape, const Array& tags,
                   const std::function<Array(int64_t position)>& member);

/// Appends the text blocks of a strided array of strings or bytes.
void add_text_blocks(const Array& array, std::vector<const lam_block*>& blocks);

/// Strings or bytes of new, packed slots. Those of missing values, which may hold anything, are
/// cleared.
Array from_slots(const Type& dtype, std::span<const int64_t> shape, const Block& slots,
                 const Validity& bits, std::span<const lam_block* const> blocks);

/// Whether there is an `array` dimension anywhere in a type.
bool has_array_dim(const Type& type);

}  // namespace lamina

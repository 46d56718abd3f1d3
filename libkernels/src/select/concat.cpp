#include "select/concat.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "engine/arrays.hpp"
#include "engine/tiles.hpp"
#include "lamina/strided.h"
#include "lamina/support/placement.hpp"
#include "select/elements.hpp"
#include "select/gather.hpp"
#include "select/levels.hpp"
#include "select/moves.hpp"

namespace lamina {
namespace {

using Arrays = std::span<const Array>;

Array append(Arrays given);

bool all(Arrays arrays, const auto& test) {
  return std::all_of(arrays.begin(), arrays.end(), test);
}

std::vector<Array> each(Arrays arrays, const auto& function) {
  std::vector<Array> results;
  results.reserve(arrays.size());
  for (const Array& array : arrays) results.push_back(function(array));
  return results;
}

Type bare_dtype(const Array& array) {
  return has_optional_dtype(array) ? array.dtype().with_optional(false) : array.dtype();
}

[[noreturn]] void fail_unrelated(const Array& left, const Array& right) {
  fail(LAM_ERROR_TYPE, "cannot join {} and {}", left.pattern().str(), right.pattern().str());
}

/// The shape of the result, where ragged extents are those of the first array.
Ints joined_shape(Arrays arrays, int32_t axis) {
  Ints shape(arrays[0].shape());
  for (size_t i = 1; i < arrays.size(); ++i) {
    const auto other = arrays[i].shape();
    for (size_t dim = 0; dim < std::max(shape.size(), other.size()); ++dim) {
      if (other.size() == shape.size() && (std::cmp_equal(dim, axis) || other[dim] == shape[dim] ||
                                           other[dim] == LAM_RAGGED || shape[dim] == LAM_RAGGED)) {
        continue;
      }
      fail(LAM_ERROR_VALUE, "array {} has the shape {}, which cannot be joined to {} along axis {}",
           i, describe_shape(other), describe_shape(arrays[0].shape()), axis);
    }
    if (shape[axis] != LAM_RAGGED && other[axis] != LAM_RAGGED) {
      shape[axis] = checked_add(shape[axis], other[axis]);
    }
  }
  return shape;
}

/// The type of the result if strided copies can make it, and otherwise null.
Type dense_dtype(Arrays arrays) {
  if (!all(arrays, is_raw)) return {};
  Type dtype = bare_dtype(arrays[0]);
  if (all(arrays, [](const Array& array) { return is_number(tag_of(array)); })) {
    // From the highest sort, since integers that meet first can widen past what it needs.
    Tag tag = tag_of(*std::ranges::max_element(
        arrays, {}, [](const Array& array) { return sort_of(tag_of(array)); }));
    for (const Array& array : arrays) tag = promote(tag, tag_of(array));
    dtype = Type::primitive(tag);
  } else if (!all(arrays, [&](const Array& array) { return bare_dtype(array) == dtype; })) {
    return {};
  }
  return std::any_of(arrays.begin(), arrays.end(), has_optional_dtype) ? dtype.with_optional()
                                                                       : dtype;
}

Array join_dense(Arrays arrays, int32_t axis, const Type& dtype) {
  const Ints shape = joined_shape(arrays, axis);
  const Device device = processor_of(arrays[0]);
  Array result = new_array(dtype.get(), std::span<const int64_t>(shape), device);
  const bool assigns = dtype.optional() || device;
  std::vector<Key> key(assigns ? axis + 1 : 0, Key(Slice{}));
  int64_t done = 0;
  for (const Array& array : arrays) {
    const int64_t start = std::exchange(done, done + array.shape()[axis]);
    if (element_count(array.shape()) == 0) continue;
    if (assigns) {
      key.back() = Slice{start, done};
      result.index(key).assign(array);
    } else {
      check(lam_strided_copy(array.ndim(), array.shape().data(), dtype.get(),
                             data_of<std::byte>(result) + start * result.strides()[axis],
                             result.strides().data(), lam_array_dtype(array.get()), array.data(),
                             array.strides().data()));
    }
  }
  return result;
}

/// Bitmaps, each with its number of bits, one after another. An absent one is all set.
Validity append_bits(std::span<const std::pair<Validity, int64_t>> parts) {
  int64_t total = 0;
  bool any = false;
  for (const auto& [bits, count] : parts) {
    total = checked_add(total, count);
    any = any || bits.bitmap;
  }
  if (!any) return {};
  Block bitmap = Block::allocate(ceil_div(total, 64) * 8, LAM_BLOCK_ZEROED);
  int64_t done = 0;
  for (const auto& [bits, count] : parts) {
    if (!bits.bitmap) lam_bits_fill(bitmap.data(), done, 1, 1, count);
    for (int64_t first = 0; bits.bitmap && first < count; first += 64 * kTile) {
      uint64_t words[kTile];
      const int64_t step = std::min(64 * kTile, count - first);
      lam_bits_read(words, bits.bitmap.data(), bits.offset + first, 1, step);
      lam_bits_write(bitmap.data(), done + first, 1, words, step);
    }
    done += count;
  }
  return {std::move(bitmap), 0};
}

/// Arrays whose items are lists.
Array append_lists(Arrays arrays, int64_t rows) {
  std::vector<Level> levels;
  std::vector<std::pair<Validity, int64_t>> bits;
  const Array values = append(each(arrays, [&](const Array& array) {
    Nested nested = split(array, 2);
    levels.push_back(std::move(nested.levels[1]));
    bits.emplace_back(levels.back().validity(), levels.back().rows());
    return nested.values;
  }));
  if (std::none_of(levels.begin(), levels.end(),
                   [](const Level& level) { return level.ragged(); })) {
    return join(std::array{Level(1, rows), Level(rows, levels[0].extent())}, values);
  }
  const Array offsets = make_offsets(rows, [&](int64_t* bounds) {
    *bounds = 0;
    for (const Level& level : levels) {
      const int64_t before = *bounds;
      for (int64_t row = 1; row <= level.rows(); ++row) *++bounds = before + level.start(row);
    }
  });
  return with_validity(nest(offsets, values), append_bits(bits));
}

Array append_text(Arrays arrays, int64_t count, const Validity& bits) {
  const Type dtype = arrays[0].dtype();
  const int32_t most_inline = dtype.target_align() > 1 ? 0 : 12;
  const Block slots = Block::allocate(checked_mul(count, sizeof(lam_slot)));
  auto* to = slots.data<lam_slot>();
  std::vector<const lam_block*> blocks;
  for (const Array& array : arrays) {
    const auto shift = static_cast<uint32_t>(blocks.size());
    const auto* from = data_of<const std::byte>(array);
    const int64_t stride = array.strides()[0];
    for_ranges(array.shape()[0], 2, [&](int64_t first, int64_t end) {
      for (int64_t i = first; i < end; ++i) {
        std::memcpy(to + i, from + i * stride, sizeof(lam_slot));
        to[i].block = static_cast<int32_t>(to[i].block + (to[i].size > most_inline ? shift : 0));
      }
    });
    add_text_blocks(array, blocks);
    to += array.shape()[0];
  }
  return from_slots(dtype, {&count, 1}, slots, bits, blocks);
}

/// Tuples, records or unions. Only a record's members may come in another order.
Array append_members(Arrays arrays, int64_t count) {
  const Type dtype = arrays[0].dtype();
  const Array active = dtype.tag() == LAM_TAG_UNION ? append(each(arrays, tags)) : Array();
  return from_members(dtype, {&count, 1}, active, [&](int64_t i) {
    return append(each(arrays, [&](const Array& array) {
      const int64_t own =
          dtype.tag() == LAM_TAG_TUPLE ? i : array.dtype().find_child(dtype.child_name(i));
      if (own < 0 || (active && own != i)) fail_unrelated(arrays[0], array);
      return member_at(array, own);
    }));
  });
}

/// Scalars that differ in type, such as fixed strings of two sizes.
Array append_unified(Arrays arrays) {
  Type dtype = arrays[0].dtype();
  for (const Array& array : arrays) {
    try {
      dtype = dtype.unify(array.dtype());
    } catch (const Error&) {
      fail_unrelated(arrays[0], array);
    }
  }
  return append(each(arrays, [&](const Array& array) { return array.copy(dtype); }));
}

/// Whether there are both strings and fixed strings, and nothing else.
bool mixes_strings(Arrays arrays) {
  const auto count = [&](Tag tag) { return std::ranges::count(arrays, tag, tag_of); };
  const auto fixed = count(LAM_TAG_FIXED_STRING);
  return fixed > 0 && fixed < std::ssize(arrays) &&
         fixed + count(LAM_TAG_STRING) == std::ssize(arrays);
}

Array append_elements(Arrays given, int64_t count) {
  std::vector<std::pair<Validity, int64_t>> parts;
  for (const Array& array : given) {
    // Numbers come here only to be refused, and theirs are the only bits on a GPU.
    parts.emplace_back(is_number(tag_of(array)) ? Validity() : validity(array), array.shape()[0]);
  }
  const Validity bits = append_bits(parts);
  const std::vector<Array> arrays = each(given, without_validity);
  const Type dtype = arrays[0].dtype();
  if (mixes_strings(arrays)) {
    const Type string = Type::primitive(LAM_TAG_STRING);
    return append_text(each(arrays, [&](const Array& array) { return array.copy(string); }), count,
                       bits);
  }
  for (const Array& array : arrays) {
    const Type other = array.dtype();
    if (other.tag() != dtype.tag() || other.child_count() != dtype.child_count() ||
        other.name() != dtype.name()) {
      fail_unrelated(given[0], array);
    }
  }
  const bool same = all(arrays, [&](const Array& array) { return array.dtype() == dtype; });
  if (dtype.tag() < LAM_TAG_TUPLE) {
    return same ? append_text(arrays, count, bits) : with_validity(append_unified(arrays), bits);
  }
  const Array result = dtype.tag() > LAM_TAG_UNION
                           ? from_content(append(each(arrays, content)), dtype)
                           : append_members(arrays, count);
  return with_validity(same && has_array_dim(dtype) ? result.copy(dtype) : result, bits);
}

/// Along the first axis.
Array append(Arrays given) {
  const std::vector<Array> arrays = each(given, plain);
  if (const Type dtype = dense_dtype(arrays)) return join_dense(arrays, 0, dtype);
  const int64_t count = joined_shape(arrays, 0)[0];
  return arrays[0].ndim() > 1 ? append_lists(arrays, count) : append_elements(arrays, count);
}

}  // namespace

Array concatenate(Arrays given, int32_t axis) {
  const std::vector<Array> changed =
      all(given, is_strided) ? std::vector<Array>() : each(given, plain);
  const Arrays arrays = changed.empty() ? given : changed;
  for (const Array& array : arrays) {
    require_one_processor(processor_of(arrays[0]).get(), processor_of(array).get());
  }
  if (const Type dtype = dense_dtype(arrays)) return join_dense(arrays, axis, dtype);
  const int64_t extent = joined_shape(arrays, axis)[axis];
  std::vector<Nested> parts;
  for (const Array& array : arrays) parts.push_back(items_of(array, axis + 1));
  if (axis == 0) return append(arrays);

  // All the items go into one array, from which each list of the result takes a run for each part.
  std::vector<std::span<const Level>> outer;
  std::vector<Array> values;
  std::vector<int64_t> origins{0};
  bool ragged = false;
  bool optional = false;
  for (const Nested& part : parts) {
    outer.push_back(std::span(part.levels).first(axis));
    values.push_back(part.values);
    origins.push_back(checked_add(origins.back(), part.levels[axis].items()));
    ragged = ragged || part.levels[axis].ragged();
    optional = optional || part.levels[axis].optional();
  }
  const Aligned aligned(outer, false, LAM_ERROR_VALUE);
  const auto length = [&](int64_t row) {
    int64_t total = 0;
    for (size_t i = 0; i < parts.size(); ++i) {
      const Level& lists = parts[i].levels[axis];
      if (!lists.present(aligned.position(i, row))) return kMissingList;
      total += lists.length(aligned.position(i, row));
    }
    return total;
  };
  std::vector<Level> levels = aligned.levels();
  levels.push_back(ragged ? make_level(aligned.count(), optional, length)
                          : Level(aligned.count(), extent));
  const auto run = [&](int64_t row, int64_t i) -> Run {
    const Level& lists = parts[i].levels[axis];
    const int64_t own = aligned.position(i, row);
    return {origins[i] + lists.start(own), levels.back().present(row) ? lists.length(own) : 0};
  };
  const Picks picks = Picks::runs(make_runs(aligned.count(), std::ssize(parts), run));
  return with_levels(levels, gather(append(values), picks));
}

}  // namespace lamina
